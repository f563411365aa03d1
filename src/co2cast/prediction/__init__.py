"""The Model that makes every number: coherence, intervals, sample paths, forecasts and storage."""
