"""One package a game: `rules` and `planes` are compiled, and `game` describes them."""
