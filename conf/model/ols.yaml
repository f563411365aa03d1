# Ordinary least squares on levels.
name: ols
_target_: co2cast.OLSRegressor
