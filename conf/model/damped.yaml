# Continues the growth of the last ten years, at most 15 % a year. Each year keeps nine tenths of the last one's.
name: damped
_target_: co2cast.forecasters.baselines.Damped
years: 10
