# Continues the growth of the last years.
name: drift
_target_: co2cast.forecasters.baselines.Drift
years: 10
fade_after: null  # years ahead, beyond which the growth fades
