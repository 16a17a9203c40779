"""Measuring players and games: matches, ratings, balance and exact values."""
