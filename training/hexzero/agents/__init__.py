"""Players: what they can do, how they are named, and the file of a trained one."""
