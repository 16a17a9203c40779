"""Tree searches over a batch of positions. They know no game."""
