"""What a run is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hexenvs.records import GameRecord
from hexzero.config import Config
from hexzero.data.auxiliary import auxiliary_targets
from hexzero.data.targets import Targets
from hexzero.games.protocol import Game
from hexzero.players.agent import Agent
from hexzero.players.file import Model
from hexzero.run.loss import Loss
from hexzero.run.metrics import Progress
from hexzero.selfplay.opponents import Opponent
from hexzero.selfplay.starts import Start

if TYPE_CHECKING:
    from hexzero.nn.adapter import Factory


@dataclass(frozen=True)
class Plan:
    game: Game
    """The agent's own board."""
    config: Config
    factory: "Factory | None" = None
    """Makes the network, if it is the user's own."""
    init: Model | None = None
    """The weights to start from, if this is not a resume."""
    records: tuple[tuple[GameRecord, int], ...] = ()
    """Each with the index of its board."""
    loss: Loss | None = None
    """The user's own, as are the next three."""
    optimizer: Callable[..., Any] | None = None
    scheduler: Callable[..., Any] | None = None
    targets: Targets = field(default_factory=dict)
    other_boards: tuple[Game, ...] = ()
    opponents: tuple[Opponent, ...] = (Opponent(),)
    starts: Mapping[int, Start] = field(default_factory=dict)
    yardstick: Agent | None = None
    """The opponent of the periodic match."""
    own_parts: Mapping[str, list[str]] = field(default_factory=dict)
    """By argument of `train`, the names of the objects that a resume needs again."""
    budget_began: Progress | None = None
    """Where the budget counts from, unless it begins now."""
    without_effect: dict[str, str] = field(default_factory=dict)
    """The settings that can have none on this run, and why."""
    in_vain: dict[str, str] = field(default_factory=dict)
    """Those of them that the user chose."""

    @property
    def games(self) -> tuple[Game, ...]:
        return self.game, *self.other_boards

    @property
    def inherited_samples(self) -> int:
        return self.init.schedule_samples if self.init else 0

    @property
    def further_targets(self) -> Targets:
        """All but those that any network learns."""
        scale = 0 if self.factory else self.config.learner.auxiliary_scale
        return {**auxiliary_targets(scale, self.targets), **self.targets}

    @property
    def uses_symmetries(self) -> bool:
        """A mistake that a modelled opponent makes in one line, it need not make in its images.

        A trained agent has learned from all the images alike.
        """
        return not self.config.selfplay.model_opponent or hasattr(self.opponents[0].agent, "model")
