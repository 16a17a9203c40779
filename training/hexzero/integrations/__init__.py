"""Glue for other libraries. Each module imports its own library, and no other."""
