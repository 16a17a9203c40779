"""A trained agent as one safetensors file. Nothing in it is ever unpickled."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hexenvs import __version__
from hexenvs.kernels import Array
from hexzero.config import NetworkConfig, SearchConfig
from hexzero.errors import DamagedFileError, HexzeroError
from hexzero.games.lookup import as_game, make_game
from hexzero.games.protocol import Game
from hexzero.system.tensor_files import FileFormat

AGENT_FORMAT = FileFormat("agent", version=2)
AGENT_FILE = "agent.safetensors"
"""The newest agent of a run folder."""
_BOARDS = TypeAdapter(tuple[dict[str, Any], ...]).validate_python


@dataclass(frozen=True)
class Model:
    """Weights, with all that is needed to play by them."""

    game: Game
    network: NetworkConfig
    search: SearchConfig
    weights: dict[str, Array]
    training: dict[str, float]
    """How far its run had got: iteration, games, samples and cpu_seconds."""
    fingerprint: list[float] | None = None
    """A few outputs of a user's own network, by which its code is recognised."""
    label: str | None = None
    release: str | None = __version__
    """The version of hexenvs that trained it. Those before 0.3.0 left none."""
    other_boards: tuple[dict[str, Any], ...] = ()
    """The chosen options of any further boards that it was trained on."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, game=as_game(state["game"]), release=state.get("release"))

    @property
    def schedule_samples(self) -> int:
        """How many its weights have learned from, in all the runs that they came through."""
        return int(self.training.get("schedule_samples", self.training["samples"]))

    def misfit(self, game: Game) -> str | None:
        """Why these weights cannot play a game, as the rest of a sentence about them."""
        learned = self.game
        is_kin = game.id == learned.id or (game.layout_digest and game.name == learned.name)
        if not (is_kin or learned.plays_as(game)):
            return f"plays {learned.id}, not {game.id}"
        if (game.plane_names, game.layout_digest) != (learned.plane_names, learned.layout_digest):
            return f"was trained on other planes than this {game.id} has"
        return None

    def save(self, path: Path) -> None:
        fields = {
            "environment": self.game.id,
            "options": self.game.options,
            "planes": self.game.plane_names,
            "layout": self.game.layout_digest,
            "network": self.network.model_dump(),
            "search": self.search.model_dump(),
            "training": self.training,
            "fingerprint": self.fingerprint,
            "label": self.label,
            "release": self.release,
            "other_boards": self.other_boards,
        }
        AGENT_FORMAT.write(path, self.weights, fields)

    @classmethod
    def load(cls, path: Path) -> "Model":
        weights, fields = AGENT_FORMAT.read(path)
        try:
            game = make_game(fields["environment"], fields["options"])
            if (tuple(fields["planes"]), fields.get("layout")) != (
                game.plane_names,
                game.layout_digest,
            ):
                raise HexzeroError(f"{path} was trained on other planes than {game.id} has")
            network = NetworkConfig.model_validate(fields["network"])
            search = SearchConfig.model_validate(fields["search"])
            origin = {name: fields.get(name) for name in ("fingerprint", "label", "release")}
            training, boards = fields["training"], _BOARDS(fields.get("other_boards", ()))
            return cls(game, network, search, weights, training, **origin, other_boards=boards)
        except (KeyError, ValidationError) as error:
            raise DamagedFileError(f"{path} does not describe an agent: {error!r}") from None
