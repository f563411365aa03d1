# The terms of wmtl_growth with fixed coefficients, fitted by median regression.
name: elasticity
_target_: co2cast.forecasters.change.elasticity.Elasticity
penalty: 3.0
half_life: 10.0
trend:  # where emissions head when nothing is stated
  half_life: 20.0
  penalty: 1.0
  main_weight: 0.8  # 1 leaves the sectors out
  borrow: true      # whether a short table also learns from the packaged one
