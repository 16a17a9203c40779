"""An AlphaZero-style trainer for the `hexenvs` games."""

from hexzero._moved import keep_old_paths
from hexzero.agents.agent import Agent, Analysis
from hexzero.agents.players import load_agent
from hexzero.api import train
from hexzero.errors import HexzeroError
from hexzero.evaluation.ladder import Ladder, Rating
from hexzero.evaluation.match import Match, play_match
from hexzero.evaluation.ratings import rate

__all__ = [
    "Agent",
    "Analysis",
    "HexzeroError",
    "Ladder",
    "Match",
    "Rating",
    "load_agent",
    "play_match",
    "rate",
    "train",
]

keep_old_paths()
