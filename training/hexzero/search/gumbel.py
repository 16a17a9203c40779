"""Choosing actions as in "Policy improvement by planning with Gumbel" (Danihelka et al., 2022).

A root runs sequential halving over actions sampled without replacement. Other nodes follow the
improved policy deterministically. Beyond the paper, a root action proven to lose gives its
place to the next candidate.
"""

import math
from functools import cache

import numpy as np

from hexenvs.kernels import Array, Record, inlined, kernel, signed, unsigned
from hexzero.search.backup import mean_utility, proven_result, revisit
from hexzero.search.tree import (
    add_child,
    is_proven,
    likeliest_untried,
    normalise_priors,
    report,
    swap_edges,
)

SETTINGS = np.dtype([("value_scale", "f8"), ("value_floor", "f8"), ("skip_forced", "?")])
_VISIT_OFFSET = 50


@cache
def halving_schedule(root_actions: int, simulations: int) -> Array:
    """[m, s]: how many of m first candidates are still considered at simulation s."""
    schedule = np.ones((root_actions + 1, simulations), np.int16)
    for candidates in range(2, root_actions + 1):
        phases = math.ceil(math.log2(candidates))
        width, spent = candidates, 0
        while spent < simulations:
            schedule[candidates, spent:] = width
            spent += width * max(1, simulations // (phases * width))
            width = max(2, width // 2)
    return schedule


@inlined
def _value_scale(nodes: Array, edges: Array, node: Record, settings: Record) -> tuple[float, ...]:
    """The slope of sigma (equation 8), the highest value, and that of untried actions (33)."""
    weighted = tried_prior = 0.0
    low, high, most_visits = np.inf, -np.inf, 0
    for edge in range(node.first_edge, node.first_edge + node.tried):
        child = nodes[edges[edge].child]
        value = mean_utility(node, child)
        weighted += edges[edge].prior * value
        tried_prior += edges[edge].prior
        low, high = min(low, value), max(high, value)
        most_visits = max(most_visits, child.visits)
    mixed = node.side * node.estimate
    if node.tried:
        mixed = (mixed + (node.visits - 1) * weighted / tried_prior) / node.visits
    if node.tried < node.edges:
        low, high = min(low, mixed), max(high, mixed)
    spread = max(high - low, settings.value_floor)
    return settings.value_scale * (_VISIT_OFFSET + most_visits) / spread, high, mixed


@inlined
def _interior_edge(nodes: Array, edges: Array, node: Record, settings: Record) -> int:
    """The action whose share of visits lags the improved policy most (equation 14)."""
    if node.tried == 0:
        normalise_priors(edges, node)
    best, untried_prior = likeliest_untried(edges, node)
    if node.tried == 0:
        return best
    slope, high, mixed = _value_scale(nodes, edges, node, settings)
    untried_gain = math.exp(slope * (mixed - high)) if node.tried < node.edges else 0.0
    total = untried_prior * untried_gain
    tried = range(node.first_edge, node.first_edge + node.tried)
    for edge in tried:
        value = mean_utility(node, nodes[edges[edge].child])
        total += edges[edge].prior * math.exp(slope * (value - high))
    best_lag = edges[best].prior * untried_gain / total if node.tried < node.edges else -np.inf
    if node.tried == node.edges:
        best = node.first_edge
    for edge in tried:
        child = nodes[edges[edge].child]
        share = edges[edge].prior * math.exp(slope * (mean_utility(node, child) - high)) / total
        lag = share - child.visits / node.visits
        if lag > best_lag and proven_result(node, child) >= 0:
            best, best_lag = edge, lag
    return best


@inlined
def _sink_lost(nodes: Array, edges: Array, root: Record) -> int:
    """Move proven losses behind the other tried actions, and count those others."""
    alive = 0
    for edge in range(root.first_edge, root.first_edge + root.tried):
        if proven_result(root, nodes[edges[edge].child]) >= 0:
            swap_edges(edges, edge, root.first_edge + alive)
            alive += 1
    return alive


@inlined
def _rank(nodes: Array, edges: Array, root: Record, count: int, luck: Array, slope: float) -> None:
    """Sort the first edges by noise + logit + sigma(value), best first."""
    scores = np.empty(count)
    for rank in range(count):
        edge = edges[root.first_edge + rank]
        value = mean_utility(root, nodes[edge.child])
        scores[rank] = math.log(edge.prior * luck[edge.action]) + slope * value
        while rank and scores[rank] > scores[rank - 1]:
            scores[rank], scores[rank - 1] = scores[rank - 1], scores[rank]
            swap_edges(edges, root.first_edge + rank, root.first_edge + rank - 1)
            rank -= 1


@inlined
def _next_candidate(edges: Array, root: Record, luck: Array) -> int:
    best = unsigned(root.first_edge + root.tried)
    highest = np.float32(0)
    for edge in range(best, unsigned(root.first_edge + root.edges)):
        weight = edges[edge].prior * luck[np.uint32(edges[edge].action)]
        if weight > highest:
            best, highest = edge, weight
    return signed(best)


@inlined
def _root_edge(
    nodes: Array, edges: Array, root: Record, width: int, luck: Array, settings: Record
) -> int:
    alive = _sink_lost(nodes, edges, root)
    if width < root.survivors:
        slope, _, _ = _value_scale(nodes, edges, root, settings)
        _rank(nodes, edges, root, min(root.survivors, alive), luck, slope)
    root.survivors = width
    if alive < width and root.tried < root.edges:
        return _next_candidate(edges, root, luck)
    best = root.first_edge
    for edge in range(root.first_edge + 1, root.first_edge + min(width, alive)):
        if nodes[edges[edge].child].visits < nodes[edges[best].child].visits:
            best = edge
    return signed(best)


@kernel
def select(
    nodes: Array,
    edges: Array,
    positions: Array,
    first_leaf: int,
    widths: Array,
    luck: Array,
    settings: Array,
    actions: Array,
) -> int:
    """Add at most one leaf to each tree. `luck` is exp(Gumbel noise) by root and action."""
    leaves = 0
    for tree in range(len(actions)):
        index, node = tree, nodes[tree]
        if is_proven(node) or (node.edges == 1 and settings[0].skip_forced):
            continue
        width = widths[min(node.edges, len(widths) - 1)]
        edge = _root_edge(nodes, edges, node, width, luck[tree], settings[0])
        while edge < node.first_edge + node.tried:
            index = signed(edges[edge].child)
            node = nodes[index]
            if is_proven(node):
                revisit(nodes, edges, index)
                break
            edge = _interior_edge(nodes, edges, node, settings[0])
        else:
            actions[leaves] = add_child(nodes, edges, positions, index, edge, first_leaf + leaves)
            leaves += 1
    return leaves


@inlined
def _final_edge(nodes: Array, edges: Array, root: Record, luck: Array, slope: float) -> int:
    if is_proven(root):
        best, best_value = root.first_edge, -np.inf
        for edge in range(root.first_edge, root.first_edge + root.tried):
            child = nodes[edges[edge].child]
            if child.proof == root.proof and mean_utility(root, child) > best_value:
                best, best_value = edge, mean_utility(root, child)
        return signed(best)
    alive = _sink_lost(nodes, edges, root)
    if alive == 0:
        return _next_candidate(edges, root, luck)
    _rank(nodes, edges, root, min(root.survivors, alive), luck, slope)
    return signed(root.first_edge)


@inlined
def _improved_policy(
    nodes: Array, edges: Array, root: Record, slope: float, mixed: float, policy: Array
) -> None:
    """softmax(logits + sigma(completed values)) (equation 11), less the moves proven worse."""
    logits = np.empty(root.edges)
    proven = proven_result(root, root)
    for rank in range(root.edges):
        edge = edges[root.first_edge + rank]
        value, result = mixed, 0.0
        if rank < root.tried:
            value = mean_utility(root, nodes[edge.child])
            result = proven_result(root, nodes[edge.child])
        logits[rank] = math.log(edge.prior) + slope * value if result >= proven else -np.inf
    weights = np.exp(logits - logits.max())
    total = weights.sum()
    for rank in range(root.edges):
        policy[edges[root.first_edge + rank].action] = weights[rank] / total


@kernel
def decide(
    nodes: Array,
    edges: Array,
    luck: Array,
    settings: Array,
    actions: Array,
    policy: Array,
    value: Array,
    margin: Array,
) -> None:
    for tree in range(len(actions)):
        root = nodes[tree]
        slope, _, mixed = _value_scale(nodes, edges, root, settings[0])
        _improved_policy(nodes, edges, root, slope, mixed, policy[tree])
        edge = _final_edge(nodes, edges, root, luck[tree], slope)
        actions[tree], value[tree], margin[tree] = report(nodes, edges, root, edge)
