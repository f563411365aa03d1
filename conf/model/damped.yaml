# Continues the growth of the last ten years, each further year keeping nine tenths of it.
name: damped
_target_: co2cast.forecasters.baselines.Drift
years: 10
fade_after: 0
