"""Splits, metrics and leaderboards."""
