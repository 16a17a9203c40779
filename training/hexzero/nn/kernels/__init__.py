"""The compiled code that runs a network on a CPU."""
