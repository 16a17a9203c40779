"""Playing against an agent, on a local page or in the terminal."""
