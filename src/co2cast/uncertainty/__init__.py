"""How wrong a prediction may be: past errors, their calibration, sample paths and bands."""
