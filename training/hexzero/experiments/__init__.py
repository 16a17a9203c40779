"""Comparing runs: ladders of their agents, sweeps and reports."""
