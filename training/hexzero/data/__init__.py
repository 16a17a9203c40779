"""Training samples: from finished games, through the replay window, to batches."""
