"""Where emissions and their drivers head when nothing is stated: the trend, and the months of this year."""
