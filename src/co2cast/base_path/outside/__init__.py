"""What outside projections of drivers and of emissions do to the path from history."""
