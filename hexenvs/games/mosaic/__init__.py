"""Mosaic; see docs/games/mosaic.md."""
