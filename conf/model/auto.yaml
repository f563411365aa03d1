# A blend, weighted by a backtest inside the training years. It needs no tuning.
defaults:
  - wmtl_growth@members.wmtl_growth
  - elasticity@members.elasticity
  - ratio@members.ratio
  - _self_

name: auto
_target_: co2cast.forecasters.blend.Blend
members:
  wmtl_growth: {trend: null}
  elasticity: {trend: null}
  intensity_drift:
    _target_: co2cast.forecasters.baselines.IntensityDrift
    years: 10
    fade_after: 5  # the inner backtest goes no further
prior: {wmtl_growth: 30, elasticity: 5}  # the weights before any evidence; the others count 1
origins: 8    # of the inner backtest
caution: 40.0 # how firmly the weights keep to the prior
trend:  # where emissions head when nothing is stated
  half_life: 20.0
  penalty: 1.0
  main_weight: 0.8  # 1 leaves the sectors out
  borrow: true      # whether a short table also learns from the packaged one
