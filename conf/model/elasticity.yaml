# The terms of wmtl_growth with fixed coefficients, fitted by median regression.
name: elasticity
_target_: co2cast.forecasters.change.elasticity.Elasticity
penalty: 3.0
half_life: 10.0
