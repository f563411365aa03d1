"""Policy targets, and what drove the past."""
