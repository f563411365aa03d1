# Huber regression on levels.
name: robust
_target_: co2cast.RobustRegressor
epsilon: 1.35
