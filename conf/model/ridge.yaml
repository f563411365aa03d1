# Ridge regression on levels, its penalty chosen by leave-one-out error.
name: ridge
_target_: co2cast.RidgeRegressor
