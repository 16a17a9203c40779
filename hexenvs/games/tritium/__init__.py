"""Tritium; see docs/games/tritium.md."""
