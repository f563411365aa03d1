# A Gaussian process on levels, its scales and noise fitted by marginal likelihood.
name: gp
_target_: co2cast.GPRegressor
kernel: rbf        # or exponential, matern32, matern52
linear: false      # add a linear term
per_driver: false  # a length scale for each driver
restarts: 3
random_state: ${seed}
