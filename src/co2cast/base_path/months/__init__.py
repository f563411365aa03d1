"""What a year's first months say of its emissions."""
