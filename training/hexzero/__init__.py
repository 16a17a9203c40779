"""An AlphaZero-style trainer for the `hexenvs` games."""

from hexzero._moved import keep_old_paths
from hexzero.agents.agent import Agent
from hexzero.agents.analysis import Analysis, Candidate
from hexzero.agents.players import load_agent
from hexzero.api import train
from hexzero.data.window import Batch
from hexzero.errors import HexzeroError
from hexzero.evaluation.ladder import Ladder, Rating
from hexzero.evaluation.match import Match, play_match
from hexzero.evaluation.ratings import rate
from hexzero.experiments.comparison import Sweep
from hexzero.experiments.sweep import sweep
from hexzero.run.loss import default_loss
from hexzero.search.public import Search, SearchResult

__all__ = [
    "Agent",
    "Analysis",
    "Batch",
    "Candidate",
    "HexzeroError",
    "Ladder",
    "Match",
    "Rating",
    "Search",
    "SearchResult",
    "Sweep",
    "default_loss",
    "load_agent",
    "play_match",
    "rate",
    "sweep",
    "train",
]

keep_old_paths()
