"""TRITT Reloaded; see docs/games/tritt.md."""
