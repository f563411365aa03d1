"""Where emissions and their drivers head when nothing is stated: the trend, this year's months, and projections."""
