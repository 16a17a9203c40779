"""An AlphaZero-style trainer for the `hexenvs` games."""

from hexzero.agent import Agent, Analysis
from hexzero.api import train
from hexzero.errors import HexzeroError
from hexzero.players import load_agent

__all__ = ["Agent", "Analysis", "HexzeroError", "load_agent", "train"]
