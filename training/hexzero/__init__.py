"""An AlphaZero-style trainer for the `hexenvs` games."""

from hexzero._moved import keep_old_paths
from hexzero.agents.agent import Agent, Analysis
from hexzero.agents.players import load_agent
from hexzero.api import train
from hexzero.errors import HexzeroError

__all__ = ["Agent", "Analysis", "HexzeroError", "load_agent", "train"]

keep_old_paths()
