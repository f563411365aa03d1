# Continues the growth of the last years.
name: drift
_target_: co2cast.forecasting.baselines.Drift
years: 10
