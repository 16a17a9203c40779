"""A training run: its loop, its learner and its folder."""
