"""How drivers move beyond their last known values: trends and scenarios."""
