"""A trained agent as one safetensors file. Nothing in it is ever unpickled."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from hexenvs import Game
from hexenvs.kernels import Array
from hexzero.config import NetworkConfig, SearchConfig, make_game
from hexzero.errors import DamagedFileError, HexzeroError
from hexzero.file_format import FileFormat

AGENT_FORMAT = FileFormat("agent", version=1)
AGENT_FILE = "agent.safetensors"
"""The newest agent of a run folder."""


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

    def save(self, path: Path) -> None:
        fields = {
            "environment": self.game.id,
            "options": self.game.options,
            "planes": self.game.planes.names,
            "network": self.network.model_dump(),
            "search": self.search.model_dump(),
            "training": self.training,
            "fingerprint": self.fingerprint,
        }
        AGENT_FORMAT.write(path, self.weights, fields)

    @classmethod
    def load(cls, path: Path) -> "Model":
        weights, fields = AGENT_FORMAT.read(path)
        try:
            game = make_game(fields["environment"], fields["options"])
            if tuple(fields["planes"]) != game.planes.names:
                raise HexzeroError(f"{path} was trained on other planes than {game.id} has")
            network = NetworkConfig.model_validate(fields["network"])
            search = SearchConfig.model_validate(fields["search"])
            return cls(
                game, network, search, weights, fields["training"], fields.get("fingerprint")
            )
        except (KeyError, ValidationError) as error:
            raise DamagedFileError(f"{path} does not describe an agent: {error!r}") from None
