"""Trianglos; see docs/games/trianglos.md."""
