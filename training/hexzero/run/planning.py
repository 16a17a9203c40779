"""From settings and parts to a plan, with all that can be refused before anything is written."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hexenvs.kernels import named_shares
from hexenvs.records import GameRecord
from hexzero.config import BudgetConfig, Config, Settings, merge, resolve, with_implied
from hexzero.data.episodes import MAX_ACTIONS
from hexzero.errors import HexzeroError
from hexzero.evaluation.openings import check_games
from hexzero.games.lookup import is_foreign_name
from hexzero.games.protocol import Game
from hexzero.players.agent import Agent
from hexzero.players.file import Model
from hexzero.players.lookup import Player, as_agent, is_engine, model_of
from hexzero.players.openings import records_for, warn_of_skipped
from hexzero.run.budget import DEFAULT_BUDGET
from hexzero.run.checkpoint import Checkpoint
from hexzero.run.effects import chosen_in_vain, without_effect
from hexzero.run.loss import default_loss
from hexzero.run.metrics import Progress
from hexzero.run.parts import Parts
from hexzero.run.plan import Plan
from hexzero.run.resume import Past
from hexzero.run.same_rules import check_same_rules
from hexzero.selfplay.opponents import ITSELF, PAST, Opponent
from hexzero.selfplay.starts import starts_for

if TYPE_CHECKING:
    from hexzero.nn.adapter import Factory


def plan_run(settings: Settings, parts: Parts, past: Past | None = None) -> Plan:
    settings = with_implied(settings)
    config = _continued(past, settings, parts) if past else resolve(settings)
    games, checkpoint = config.make_games(), past.checkpoint if past else None
    _check_boards(games)
    if checkpoint:
        check_same_rules(games, checkpoint)
    game = games[0]
    init = None if checkpoint else _initial_model(game, config, parts.init)
    if init:
        config = resolve(settings, init.schedule_samples)
        config = _with_network_of(init, config, settings, is_given=parts.network is not None)
    if not config.budget.limits():
        budget = BudgetConfig(**past.budget) if past else DEFAULT_BUDGET
        config = config.model_copy(update={"budget": budget})
    if parts.starts is not None:
        config = config.model_copy(update={"starts": None})
    is_new = "records" in settings or not checkpoint
    records = _records(games, config, parts.records, is_new or _records_are_due(checkpoint))
    if config.budget.iterations == 0 and not (config.init or config.records or records):
        raise HexzeroError("0 iterations leave nothing to learn from; give records or init")
    starts = config.starts or parts.starts
    plan = Plan(
        game,
        config,
        _factory(game, config, parts, init, checkpoint),
        init,
        records,
        None if parts.loss is default_loss else parts.loss,
        parts.optimizer,
        parts.scheduler,
        parts.targets or {},
        other_boards=games[1:],
        opponents=_opponents(games, config, parts),
        starts={} if starts is None else starts_for(games, starts),
        yardstick=_yardstick(game, config, parts),
        own_parts={
            "scheduler": ["scheduler"] * bool(parts.scheduler),
            "starts": ["starts"] * (parts.starts is not None),
            "targets": list(parts.targets or ()),
            "opponents": list(parts.opponents or ()),
        },
        budget_began=past.budget_began(config.budget) if past else None,
    )
    weights = checkpoint.under("weights") if checkpoint else init.weights if init else None
    plan = replace(plan, without_effect=without_effect(plan, weights))
    return replace(plan, in_vain=chosen_in_vain(plan, settings, past.settings if past else {}))


def _check_boards(games: tuple[Game, ...]) -> None:
    for game in games:
        if game.num_actions > MAX_ACTIONS:
            raise HexzeroError(
                f"{game} has {game.num_actions:,} actions, and training takes at most "
                f"{MAX_ACTIONS:,}; split a move into several steps"
            )
        if (game.plane_names, game.action_layout[:2]) != (
            games[0].plane_names,
            games[0].action_layout[:2],
        ):
            raise HexzeroError(
                f"{game} and {games[0]} differ in their planes, so no network suits both"
            )


def _continued(past: Past, settings: Settings, parts: Parts) -> Config:
    """The stored settings under the new ones, except for the budget, which is never merged."""
    checkpoint, stored = past.checkpoint, {**past.settings, "budget": {}}
    refusal = f"cannot resume {checkpoint.run}"
    before = _as_stored(stored, settings, refusal)
    config = resolve(merge(stored, settings) | {"game": before.game})
    if config.options != before.options:
        wanted, had = (", ".join(map(str, each.make_games())) for each in (config, before))
        raise HexzeroError(f"{refusal} with {wanted}: its game is {had}")
    if str(config.network) != str(before.network):
        raise HexzeroError(f"{refusal} with the network {config.network}: it has {before.network}")
    if config.search.point_size != (size := stored["search"]["point_size"]):
        raise HexzeroError(
            f"{refusal} with another search.point_size: its samples and weights count in {size:g}"
        )
    if config.init != stored.get("init"):
        raise HexzeroError(f"{refusal} from {config.init}: init is for a new run")
    _check_parts_are_back(checkpoint, parts, settings, refusal)
    return config


def _as_stored(stored: Settings, settings: Settings, refusal: str) -> Config:
    """Its game, its options and its network, once it is clear that `settings` mean that game."""
    # Merely making PettingZoo's Go in another size would break the one that we have.
    options = stored["options"] if settings["game"] == stored["game"] else {}
    asked = resolve({"game": settings["game"], "options": options})
    if asked.game != stored["game"] and not is_foreign_name(stored["game"]):
        raise HexzeroError(f"{refusal} with {asked.game}: its game is {stored['game']}")
    try:
        before = resolve({key: stored[key] for key in ("game", "options", "network")})
    except HexzeroError:
        if asked.game == stored["game"]:
            raise
        before = None
    if not before or not (
        asked.game == before.game or asked.make_game().plays_as(before.make_game())
    ):
        raise HexzeroError(
            f"{refusal} with {asked.game}: its game is {stored['game']}, which plays differently; "
            "give that one as it was, or start a new run with init"
        )
    return before


def _check_parts_are_back(
    checkpoint: Checkpoint, parts: Parts, settings: Settings, refusal: str
) -> None:
    """Code is never stored, and to go on without it would be another run."""
    if checkpoint.fields.get("loss") and not parts.loss:
        raise HexzeroError(
            f"{refusal} without its own loss; pass loss= to hexzero.train again, or "
            "loss=hexzero.default_loss to go on without it"
        )
    if (kind := checkpoint.fields.get("optimizer")) and not parts.optimizer:
        raise HexzeroError(
            f"{refusal} without its own optimiser, {kind}; pass optimizer= to hexzero.train again, "
            "or start a new run with this one as init"
        )
    for argument, names in checkpoint.fields["own_parts"].items():
        if names and getattr(parts, argument) is None and argument not in settings:
            listed = "" if names == [argument] else f" ({', '.join(names)})"
            raise HexzeroError(
                f"{refusal} without its own {argument}{listed}; "
                f"pass {argument}= to hexzero.train again"
            )


def _opponents(games: tuple[Game, ...], config: Config, parts: Parts) -> tuple[Opponent, ...]:
    try:
        pool = named_shares({ITSELF: 1} if config.opponents is None else config.opponents)
    except ValueError as error:
        raise HexzeroError(f"opponents: {error}") from None
    own = parts.opponents or {}
    opponents = tuple(
        Opponent(
            name,
            share,
            None
            if name in (ITSELF, PAST) and name not in own
            else _load(own.get(name, name), games, parts),
        )
        for name, (_, share) in pool.items()
    )
    if config.selfplay.model_opponent and (len(opponents) > 1 or not opponents[0].agent):
        raise HexzeroError("selfplay.model_opponent needs one opponent, other than self or past")
    return opponents


def _yardstick(game: Game, config: Config, parts: Parts) -> Agent | None:
    if not config.evaluation.games:
        return None
    agent = _load(config.evaluation.opponent, (game,), parts)
    try:
        check_games(game, config.evaluation.games)
    except HexzeroError as error:
        raise HexzeroError(f"evaluation.games: {error}") from None
    return agent


def _load(player: Player, games: tuple[Game, ...], parts: Parts) -> Agent:
    if is_engine(player) and player not in parts.engines:
        raise HexzeroError(
            f"the player {str(player)[:200]!r} is a command, and a file never starts one; to allow "
            "it, name it again with --opponent or --set, or in Python"
        )
    agent = as_agent(player, games[0])
    for game in games:
        agent.prepare(game)
    return agent


def _initial_model(game: Game, config: Config, agent: Agent | None) -> Model | None:
    if not config.init:
        return None
    model: Model | None = getattr(agent, "model", None) if agent else model_of(config.init, game)
    if model is None:
        raise HexzeroError(f"cannot start from {config.init}, which has no weights")
    if misfit := model.misfit(game):
        raise HexzeroError(f"cannot start from {config.init}: it {misfit}")
    return model


def _with_network_of(init: Model, config: Config, settings: Settings, is_given: bool) -> Config:
    """The user's own module may have been renamed; whether it fits shows when it is loaded."""
    if is_given and init.network.module:
        return config
    asked = settings.get("network", {})
    if any(value != getattr(init.network, key) for key, value in asked.items()):
        raise HexzeroError(
            f"cannot start the network {config.network} from {config.init}, "
            f"which has {init.network}"
        )
    return config.model_copy(update={"network": init.network})


def _factory(
    game: Game, config: Config, parts: Parts, init: Model | None, checkpoint: Checkpoint | None
) -> "Factory | None":
    if not (name := config.network.module):
        return None
    # Importing torch takes seconds, which every error before this is spared.
    from hexzero.nn.factories import check_rebuildable, factory_for, find_factory

    if checkpoint:
        factory = find_factory(checkpoint.model(game, config), parts.network)
    elif init and parts.network is None:
        factory = find_factory(init, getattr(parts.init, "factory", None))
    else:
        factory = factory_for(name, parts.network)
    assert factory
    check_rebuildable(game, config.network, factory)
    return factory


def _records_are_due(checkpoint: Checkpoint | None) -> bool:
    return bool(checkpoint and Progress(**checkpoint.fields["progress"]).record_steps_due)


def _records(
    games: tuple[Game, ...], config: Config, given: Any, is_wanted: bool
) -> tuple[tuple[GameRecord, int], ...]:
    """Those games that have a result and were played under the run's rules."""
    if given is None and not (config.records and is_wanted):
        return ()
    source = config.records if given is None else "records"
    by_board = records_for(games, config.records if given is None else given, "records")
    found = [(record, board) for board, records in by_board.items() for record in records]
    usable = tuple(each for each in found if each[0].result and each[0].actions)
    if not usable:
        raise HexzeroError(f"{source}: no game has both moves and a result to learn from")
    warn_of_skipped(str(source), len(found) - len(usable), len(found), "without moves or a result")
    return usable
