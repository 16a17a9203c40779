"""Hex; see docs/games/hex.md."""
