"""Adding evaluated leaves to the trees, and carrying values and proofs up to the roots."""

import math

import numpy as np

from hexenvs.kernels import REWARDS, Array, Record, inlined, kernel
from hexzero.search.tree import NO_PARENT, is_proven, open_node


@inlined
def proven_result(chooser: Record, child: Record) -> float:
    """+1 for a child that is a proven win for the seat choosing it, -1 for a loss, else 0."""
    return float(chooser.side * REWARDS[child.proof, 0])


@inlined
def mean_utility(chooser: Record, child: Record) -> float:
    return float(chooser.side * child.utility / child.visits)


@inlined
def _try_to_prove(nodes: Array, edges: Array, node: Record) -> None:
    """One winning child settles a node, as do all together. It takes the best one's values."""
    settled, best, best_rank = 0, 0, -np.inf
    for edge in range(node.first_edge, node.first_edge + node.tried):
        child = nodes[edges[edge].child]
        if is_proven(child):
            settled += 1
            rank = 2 * proven_result(node, child) + mean_utility(node, child)
            if rank > best_rank:
                best, best_rank = edges[edge].child, rank
    child = nodes[best]
    if settled == node.edges or proven_result(node, child) > 0:
        scale = node.visits / child.visits
        node.proof = child.proof
        node.utility = child.utility * scale
        node.result = child.result * scale
        node.margin = child.margin * scale


@inlined
def back_up(nodes: Array, edges: Array, index: int) -> None:
    """Count one more visit, worth a node's mean values, in all of its ancestors."""
    source = nodes[index]
    child = source
    while child.parent != NO_PARENT:
        node = nodes[child.parent]
        node.visits += 1
        node.utility += source.utility / source.visits
        node.result += source.result / source.visits
        node.margin += source.margin / source.visits
        if is_proven(child):
            _try_to_prove(nodes, edges, node)
            if is_proven(node):
                source = node
        child = node


@inlined
def revisit(nodes: Array, edges: Array, index: int) -> None:
    """Visit a proven node, which needs no evaluation."""
    node = nodes[index]
    scale = (node.visits + 1) / node.visits
    node.visits += 1
    node.utility *= scale
    node.result *= scale
    node.margin *= scale
    back_up(nodes, edges, index)


@kernel
def expand(
    nodes: Array,
    edges: Array,
    positions: Array,
    first_leaf: int,
    edge_count: int,
    masks: Array,
    logits: Array,
    values: Array,
    margin_weight: float,
) -> int:
    """Open a round's leaves. `values` are results and margins for the seats to act."""
    for leaf in range(len(masks)):
        index = first_leaf + leaf
        node = nodes[index]
        edge_count = open_node(node, positions[index], masks[leaf], edges, edge_count)
        for edge in range(np.uint64(node.first_edge), np.uint64(edge_count)):
            edges[edge].prior = logits[leaf, np.uint32(edges[edge].action)]
        node.visits = 1
        node.result = REWARDS[node.proof, 0] if is_proven(node) else node.side * values[leaf, 0]
        node.margin = node.side * values[leaf, 1]
        node.utility = (1 - margin_weight) * node.result + margin_weight * math.tanh(node.margin)
        node.estimate = node.utility
        back_up(nodes, edges, index)
    return edge_count
