# Repeats the last known value.
name: last
_target_: co2cast.forecasters.baselines.Last
