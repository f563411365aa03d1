# Scales each part by the change in its activity (`activities` in the data config).
name: ratio
_target_: co2cast.forecasters.baselines.Ratio
