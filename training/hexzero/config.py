"""Every setting of a training run, as one validated tree."""

import math
import os
import tomllib
from collections.abc import Mapping
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from hexzero.errors import HexzeroError
from hexzero.games.foreign.base import ForeignGame
from hexzero.games.lookup import is_foreign_name, make_game
from hexzero.games.margins import fitted_margins
from hexzero.games.protocol import Game

MAX_SIMULATIONS = 100_000
MAX_ROOT_ACTIONS = 256
MAX_MATCH_GAMES = 100_000
_MAX_FILE_BYTES = 1 << 20
_MOST_BOARDS = 16
_LONG_GAME, _LARGE_BOARD = 100, 200  # steps, and cells beyond which each step counts for more
_UNDIVIDED = "opponents"  # a table whose keys are no settings
_LONG_MINUTES = 30
LONG_SAMPLES = 1_000_000

Settings = Mapping[str, Any]
"""Part of a config, nested as in TOML."""
AUTOMATIC, RECORDED = "automatic", "_recorded"
"""Tables that hold no settings: they say where those of a run's own config.toml came from."""
_Share = Annotated[float, Field(ge=0, le=1)]
_LARGEST = 1e30  # float32 has room for its products with the constants that it meets
_Positive = Annotated[float, Field(gt=0, le=_LARGEST)]
_Time = Annotated[float, Field(gt=0)]
_Weight = Annotated[float, Field(ge=0, le=_LARGEST)]
_Count = Annotated[int, Field(ge=1, le=1 << 40)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """A pickle of an earlier release lacks the later settings."""
        defaults = {name: each.default for name, each in type(self).model_fields.items()}
        super().__setstate__(state | {"__dict__": defaults | state["__dict__"]})


_Section = TypeVar("_Section", bound=Section)


class BudgetConfig(Section):
    """When a run stops: at the first limit given, or after 5 minutes with none."""

    minutes: _Time | None = None
    iterations: int | None = Field(None, ge=0, le=1 << 40)
    samples: _Count | None = None
    cpu_minutes: _Time | None = None

    def limits(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def __str__(self) -> str:
        amounts = (
            (f"{n:,}" if isinstance(n, int) else f"{n:g}", u) for u, n in self.limits().items()
        )
        return " or ".join(f"{n} {unit.replace('cpu_', 'CPU ')}" for n, unit in amounts)

    @property
    def is_long(self) -> bool:
        """Never with iterations, so that 2 and then 2 more give what 4 give."""
        times = [time >= _LONG_MINUTES for time in (self.minutes, self.cpu_minutes) if time]
        limits = [*times, self.samples >= LONG_SAMPLES] if self.samples else times
        return self.iterations is None and bool(limits) and all(limits)


class NetworkConfig(Section):
    blocks: int = Field(3, ge=1, le=64)
    channels: int = Field(32, ge=8, le=1024, multiple_of=8)
    module: str | None = None
    """Your own network's class, as "module:Class", in place of the two settings above."""

    def __str__(self) -> str:
        return self.module or f"blocks={self.blocks} channels={self.channels}"


class SearchConfig(Section):
    algorithm: Literal["gumbel", "puct"] = "gumbel"
    simulations: int = Field(32, ge=1, le=MAX_SIMULATIONS)
    root_actions: int = Field(16, ge=1, le=MAX_ROOT_ACTIONS)
    """How many actions sequential halving starts with."""
    value_scale: float = Field(0.25, gt=0, le=10)
    """The paper's c_scale: how far values may move the policy."""
    value_floor: _Weight = 0.05
    """Values that lie closer together than this are not stretched to the full scale."""
    margin_weight: _Share = 0.75
    """The share of the score margin, beside the result, in what the search maximises."""
    point_size: _Positive = 1.0
    """How many of the game's points count as one. A fifth of its cells are then a clear lead."""
    expects_copies: bool = False
    """Where the opponent has copied every turn so far, search as if it will go on."""
    puct_exploration: _Positive = 1.25
    dirichlet_alpha: _Positive = 0.3
    dirichlet_share: _Share = 0.25
    sampled_steps: int = Field(10, ge=0, le=1 << 40)
    """With PUCT, self-play samples this many first steps in proportion to their visits."""


class SelfPlayConfig(Section):
    games: int = Field(32, ge=1, le=65_536)
    """Games that each worker plays at once."""
    random_opening: float = Field(1.0, ge=0, le=100)
    """The mean number of uniformly random steps that a game starts with."""
    quick_share: float = Field(0.5, ge=0, le=0.95)
    """The share of the moves that get a brief search, and are no samples."""
    fork_share: float = Field(0.8, ge=0, lt=1)
    """The highest chance that a game is played again from a position that it misjudged."""
    value_horizon: _Share = 0.96
    """TD(lambda) over search values: 1 trains on the final result alone, 0 on the search's."""
    use_spare_cores: bool = True
    """Give each move more simulations where workers would outrun the learner."""
    model_opponent: bool = False
    """Search as if an opponent will play as it tends to, instead of well."""
    record: bool = False
    """Write every game to games.jsonl in the run folder."""


class ReplayConfig(Section):
    window: int = Field(100_000, ge=100, le=1 << 40)
    """The most samples that training draws from."""
    recent_share: float = Field(0.15, gt=0, le=1)
    """Below that, the window is four iterations' worth plus this share of all samples so far."""


class LearnerConfig(Section):
    iteration_samples: _Count = 1024
    """New samples that start an iteration."""
    reuse: float = Field(2.0, gt=0, le=1000)
    """How often each sample is trained on, on average."""
    batch_size: _Count = 128
    learning_rate: _Positive = 0.008
    decay_samples: _Count = 200_000
    """The rate falls as 1 / sqrt(1 + samples / decay_samples)."""
    cooling_share: _Share = 0.5
    """The rate falls toward 0 over this last share of a budget of time or samples."""
    weight_decay: float = Field(0.25, ge=0, le=1e6)
    fine_tune: bool = True
    """Whether a run takes gentler defaults where its `init` has learned for long."""
    average_steps: _Count = 200
    """Agents are a moving average of the weights over at most this many steps."""
    share_weights: bool = True
    """Whether the stock network obeys the game's symmetries by construction."""
    record_passes: int = Field(12, ge=1, le=10_000)
    """How often each sample of `records` is trained on, on average."""
    value_weight: _Weight = 1.0
    margin_weight: _Weight = 1.0
    ownership_weight: _Weight = 4.0
    auxiliary_scale: _Weight = 1.0
    """Multiplies the losses of the soft policy and the short-term values."""


class EvaluationConfig(Section):
    """The periodic match whose score goes into the metrics."""

    opponent: str = "uct@100"
    simulations: int = Field(0, ge=0, le=MAX_SIMULATIONS)
    games: int = Field(20, ge=0, le=MAX_MATCH_GAMES)
    """0 turns the match off."""
    every_samples: _Count = 100_000


class CheckpointConfig(Section):
    seconds: _Time = 45.0
    agents: int = Field(24, ge=2, le=10_000)
    """The most older agents to keep."""


class RayConfig(Section):
    address: str | None = None
    """A cluster to run self-play on: HOST:PORT as given to `ray start`, or "auto"."""
    gpus: float = Field(0.0, ge=0, le=1)
    """The share of a GPU for each actor. With 0, actors use a CPU core."""


class Config(Section):
    game: str
    seed: int = Field(0, ge=0, lt=1 << 63)
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    workers: int | None = Field(None, ge=1, le=4096)
    """Self-play workers; by default one for each core."""
    init: str | None = None
    """The player whose weights a new run starts from."""
    records: str | None = None
    """A file of games to learn from before self-play."""
    opponents: dict[str, _Weight] | None = None
    """Players, "self" and "past", with their shares of the games. A list gives equal ones."""
    starts: str | None = None
    """A file of games to start self-play from."""
    label: str | None = Field(None, max_length=1000)
    """Text that the run's agents carry in their files, such as the name of their recipe."""
    options: dict[str, Any] = {}
    """A list of values trains on each."""
    budget: BudgetConfig = BudgetConfig()
    network: NetworkConfig = NetworkConfig()
    search: SearchConfig = SearchConfig()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    replay: ReplayConfig = ReplayConfig()
    learner: LearnerConfig = LearnerConfig()
    evaluation: EvaluationConfig = EvaluationConfig()
    checkpoint: CheckpointConfig = CheckpointConfig()
    ray: RayConfig = RayConfig()

    @field_validator("opponents", mode="before")
    @classmethod
    def _equal_shares(cls, value: Any) -> Any:
        is_list = isinstance(value, list) and all(isinstance(each, str) for each in value)
        return {name: float(value.count(name)) for name in value} if is_list else value

    def make_game(self) -> Game:
        """The first of the boards, which is the agent's own."""
        return make_game(self.game, self._boards()[0])

    def make_games(self) -> tuple[Game, ...]:
        return tuple(dict.fromkeys(make_game(self.game, each) for each in self._boards()))

    def _boards(self) -> list[dict[str, Any]]:
        if is_foreign_name(self.game):  # whose own options may be lists
            return [self.options]
        values = [each if isinstance(each, list) else [each] for each in self.options.values()]
        if not 1 <= (count := math.prod(map(len, values))) <= _MOST_BOARDS:
            raise HexzeroError(f"lists of options make 1 to {_MOST_BOARDS} boards, not {count}")
        return [dict(zip(self.options, each, strict=True)) for each in product(*values)]

    def to_settings(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


# The fields' own defaults suit a short run of a game with scores. These change them for others.
_FOR_A_LONG_BUDGET: Settings = {"network": {"blocks": 5}}
# A result alone is a noisier signal than a margin: search more, trust it less, and recall longer.
_WITHOUT_SCORES: Settings = {
    "search": {"simulations": 48, "value_scale": 0.15, "value_floor": 1.0},
    "selfplay": {"value_horizon": 0.8, "quick_share": 0.0},
    "replay": {"recent_share": 0.3},
    "learner": {"reuse": 4.0, "weight_decay": 0.12, "ownership_weight": 1.0},
}
# Another library's playouts are far too slow for the periodic match.
_FOR_OTHER_LIBRARIES: Settings = {"evaluation": {"opponent": "random"}}
# Nothing is learned until the first games end, so play few at once, and quickly.
_FOR_THEIR_LONG_GAMES: Settings = {"search": {"simulations": 16}, "selfplay": {"games": 8}}
_WITHOUT_A_BOARD: Settings = {"network": {"channels": 128}}
# Large steps on a few recent games would undo more than a short run can learn.
_FOR_FINE_TUNING: Settings = {
    "replay": {"recent_share": 1.0},
    "learner": {"learning_rate": 0.002, "cooling_share": 1.0, "weight_decay": 0.05},
}


def merge(base: Settings, changes: Settings) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both_tables and key != _UNDIVIDED else value
    return merged


def flatten(settings: Settings) -> dict[str, Any]:
    """By names such as `search.simulations`."""
    flat: dict[str, Any] = {}
    for section, table in settings.items():
        is_table = isinstance(table, Mapping) and table and section != _UNDIVIDED
        flat |= {f"{section}.{k}": v for k, v in table.items()} if is_table else {section: table}
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, value in flat.items():
        section, dot, key = str(name).partition(".")
        settings = merge(settings, {section: {key: value} if dot else value})
    return settings


def validate(section: type[_Section], settings: Settings) -> _Section:
    try:
        return section.model_validate(_plain(settings))
    except ValidationError as error:
        raise HexzeroError("; ".join(_describe(section, p) for p in error.errors())) from None


def with_implied(settings: Settings) -> Settings:
    """Whoever names a number of simulations gets that number, unless they also say otherwise."""
    if isinstance(search := settings.get("search"), Mapping) and "simulations" in search:
        return merge({"selfplay": {"use_spare_cores": False}}, settings)
    return settings


def resolve(settings: Settings, inherited_samples: int = 0) -> Config:
    """Validate settings, fit the defaults to their run, and spell out every option."""
    settings = with_implied({k: v for k, v in settings.items() if k not in (AUTOMATIC, RECORDED)})
    asked = validate(Config, settings)
    games = asked.make_games()
    config = validate(Config, merge(_fitted(games[0], asked, inherited_samples), settings))
    return config.model_copy(
        update={"game": games[0].id, "options": _spelled(games, asked.options)}
    )


def _fitted(game: Game, asked: Config, inherited_samples: int) -> Settings:
    margins, foreign = fitted_margins(game), game if isinstance(game, ForeignGame) else None
    length = foreign.typical_length * max(1, game.board.cells / _LARGE_BOARD) if foreign else 0
    cases = [
        (_WITHOUT_SCORES, not game.scored or margins.get("margin_weight") == 0),
        (_FOR_A_LONG_BUDGET, asked.budget.is_long),
        (_FOR_OTHER_LIBRARIES, foreign),
        (_FOR_THEIR_LONG_GAMES, length > _LONG_GAME),
        (_WITHOUT_A_BOARD, game.board.cells == 1),
        (_FOR_FINE_TUNING, asked.learner.fine_tune and inherited_samples >= LONG_SAMPLES),
    ]
    return reduce(merge, (changes for changes, applies in cases if applies), {"search": margins})


def _spelled(games: tuple[Game, ...], asked: Settings) -> dict[str, Any]:
    """Every option, less any that differs between the boards only because another does."""
    if len(games) == 1:
        return games[0].options
    values = {name: [*dict.fromkeys(g.options[name] for g in games)] for name in games[0].options}
    return {
        name: each if len(each) > 1 else each[0]
        for name, each in values.items()
        if len(each) == 1 or name in asked
    }


def _plain(value: Any) -> Any:
    """NumPy's scalars and paths as Python's own, which a strict model insists on."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray) and np.iterable(value):
        return list(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _describe(section: Any, problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        for name in problem["loc"][:-1]:
            section = section.model_fields[name].annotation
        return f"unknown setting {key!r}; the choices there are {', '.join(section.model_fields)}"
    if problem["type"] == "missing":
        return f"the setting {key} is missing"
    if problem["type"] == "model_type":
        return f"{key} is a section, not a value; set {key}.KEY"
    return f"bad value {problem['input']!r} for {key}: {problem['msg'].lower()}"


def read_settings(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
        if len(content) > _MAX_FILE_BYTES:
            raise HexzeroError(f"{path} is over the 1 MiB limit for a config")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise HexzeroError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise HexzeroError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HexzeroError(f"{path} is not valid TOML: {error}") from None
