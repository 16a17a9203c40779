"""Measuring players and games: ratings, balance, exact values and reports."""
