"""Settings that can have no effect on a run, given its other settings and its parts."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from hexzero.config import LONG_SAMPLES, Settings, flatten, resolve
from hexzero.data.auxiliary import auxiliary_targets
from hexzero.data.targets import OURS, targets_for
from hexzero.errors import HexzeroError
from hexzero.run.config_file import recorded
from hexzero.run.plan import Plan

if TYPE_CHECKING:
    from hexzero.nn.weights import Weights

BACKLOG_ITERATIONS = 4
_ONLY_WITH = {
    "gumbel": "root_actions value_scale value_floor",
    "puct": "puct_exploration dirichlet_alpha dirichlet_share sampled_steps",
}
# With 0 these ask for just what happens anyway.
_OFF_AT_ZERO = {"search.margin_weight", "selfplay.fork_share", "learner.cooling_share"}
_OFF_AT_ZERO |= {"learner.auxiliary_scale", "learner.fine_tune"}


def without_effect(plan: Plan, weights: "Weights | None") -> dict[str, str]:
    """Each such key, and why. `weights` are those that the run starts from, if it has any."""
    reasons: dict[str, str] = {}
    for section, names, reason in (*_by_settings(plan), *_by_network(plan, weights)):
        for name in names.split():
            reasons.setdefault(f"{section}.{name}", reason)
    return reasons


def chosen_in_vain(plan: Plan, given: Settings, stored: Settings) -> dict[str, str]:
    """Those that the user chose, rather than repeated from this run or copied from another."""
    from_a_run, is_current = recorded(given)
    if is_current:  # it had only keys with an effect, so a value of the user's own is news
        bare = {"game": plan.game.id, "options": plan.game.options}
        usual = flatten(resolve(bare, plan.inherited_samples).to_settings())
        from_a_run = {key: value for key, value in from_a_run.items() if value == usual.get(key)}
    before = flatten(stored)
    return {
        key: plan.without_effect[key]
        for key, value in flatten(given).items()
        if key in plan.without_effect and value not in (before.get(key), from_a_run.get(key))
        if value or key not in _OFF_AT_ZERO
    }


def refuse(in_vain: Mapping[str, str]) -> None:
    if in_vain:
        problems = (f"{key} has no effect {reason}" for key, reason in in_vain.items())
        raise HexzeroError(
            f"{'; '.join(problems)}; leave {'them' if len(in_vain) > 1 else 'it'} out"
        )


def _by_settings(plan: Plan) -> Iterator[tuple[str, str, str]]:
    config = plan.config
    for algorithm, names in _ONLY_WITH.items():
        if algorithm != config.search.algorithm:
            yield "search", names, f"unless search.algorithm is {algorithm}"
    if not config.search.dirichlet_share:
        yield "search", "dirichlet_alpha", "while search.dirichlet_share is 0"
    if not plan.game.scored:
        yield "search", "margin_weight point_size", f"in {plan.game.id}, which has no scores"
    if not config.selfplay.value_horizon:
        yield "selfplay", "fork_share", "while selfplay.value_horizon is 0"
    if config.replay.window <= BACKLOG_ITERATIONS * config.learner.iteration_samples:
        yield "replay", "recent_share", "while replay.window holds at most four iterations"
    if plan.optimizer:
        schedule = "learning_rate decay_samples cooling_share weight_decay"
        yield "learner", schedule, "with an optimiser of your own"
    if plan.inherited_samples < LONG_SAMPLES:
        yield "learner", "fine_tune", f"unless a new run's init has had {LONG_SAMPLES:,} samples"
    if plan.scheduler:
        yield "learner", "decay_samples cooling_share", "with a scheduler of your own"
    for name in OURS.keys() - targets_for(plan.game, plan.targets).keys():
        yield "learner", f"{name}_weight", f"in {plan.game.id}, which has no such target"
    if not auxiliary_targets(1, plan.targets):
        yield "learner", "auxiliary_scale", "with policy and value targets of your own"
    if config.budget.limits().keys() == {"iterations"}:
        yield "learner", "cooling_share", "with a budget of iterations alone"
    if not (plan.records or config.records):
        yield "learner", "record_passes", "without records"
    if not config.evaluation.games:
        yield "evaluation", "opponent simulations every_samples", "while evaluation.games is 0"
    if not config.ray.address:
        yield "ray", "gpus", "without ray.address"


def _by_network(plan: Plan, weights: "Weights | None") -> Iterator[tuple[str, str, str]]:
    game, config = plan.game, plan.config
    if plan.factory:
        yield "network", "blocks channels", "with a network of your own"
        yield "learner", "share_weights auxiliary_scale", "with a network of your own"
    elif not plan.uses_symmetries:
        yield "learner", "share_weights", "against a modelled opponent that is no trained agent"
    elif len(game.symmetries) == 1:
        yield "learner", "share_weights", f"in {game.id}, which has no symmetries"
    elif game.action_layout.outputs is not None:
        yield "learner", "share_weights", "in another library's game"
    if not (plan.factory or weights):
        return
    # Importing torch takes seconds, which the refusals of a new, stock run are spared.
    from hexzero.nn.adapter import build_network
    from hexzero.nn.device import CPU, isolated, send
    from hexzero.nn.sharing import SharedWeights, can_share
    from hexzero.nn.stock import EXTRA_WEIGHTS, Network
    from hexzero.nn.weights import load_weights

    network = build_network(game, config.network, CPU, plan.factory)
    if not isinstance(network, Network):
        with isolated():
            outputs = network.eval()(send(game.observe(game.start())[0], CPU))
        if outputs.margin is None:
            yield "search", "margin_weight", "with a network that has no margin head"
        heads = {"policy", "value", *outputs.extra}
        for head in () if plan.loss else OURS.keys() - heads:
            yield "learner", f"{head}_weight", f"with a network that has no {head} head"
        for name, target in plan.targets.items():
            shape = (1, *target.row_shape(game))
            if name not in heads and not plan.loss:
                raise HexzeroError(
                    f"the target {name!r} has no effect: the network has no such head, and no loss "
                    "of your own could use it"
                )
            if name in outputs.extra and (found := tuple(outputs.extra[name].shape)) != shape:
                raise HexzeroError(f"the network's {name} has shape {found}, not {shape}")
    elif weights and config.learner.share_weights and can_share(plan.games):
        load_weights(network, {k: v for k, v in weights.items() if not k.startswith(EXTRA_WEIGHTS)})
        with isolated():
            if not SharedWeights(game, network).are_equal():
                yield "learner", "share_weights", "on weights that were trained without it"
