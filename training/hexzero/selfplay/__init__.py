"""Self-play, and the threads, processes and Ray actors that run it."""
