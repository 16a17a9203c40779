"""Abstract games on hex boards as reinforcement-learning environments."""

from hexenvs.aec import GameEnv, env
from hexenvs.conformance import check_game
from hexenvs.game import Game
from hexenvs.games.hex.game import Hex
from hexenvs.games.mosaic.game import Mosaic
from hexenvs.games.trianglos.game import Trianglos
from hexenvs.games.tritium.game import Tritium
from hexenvs.games.tritt.game import Tritt
from hexenvs.plain.faults import RuleError
from hexenvs.position import Position
from hexenvs.registry import available_games, gymnasium_id, make_game, register, register_plugins
from hexenvs.vector import VectorEnv, VectorStep, vector_env

__all__ = [
    "Game",
    "GameEnv",
    "Position",
    "RuleError",
    "VectorEnv",
    "VectorStep",
    "available_games",
    "check_game",
    "env",
    "gymnasium_id",
    "make_game",
    "register",
    "vector_env",
]

for _game in (Tritium, Tritt, Mosaic, Trianglos, Hex):
    register(_game)
register_plugins()
