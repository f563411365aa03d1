"""What users get from a model: forecasts, nowcasts, targets and backcasts."""
