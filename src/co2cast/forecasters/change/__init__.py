"""The change model: emissions move from their last known value by a sum of named terms."""
