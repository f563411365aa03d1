# A blend, weighted by a backtest inside the training years. It needs no tuning.
defaults:
  - wmtl_growth@members.wmtl_growth
  - elasticity@members.elasticity
  - ratio@members.ratio
  - drift@members.drift
  - last@members.last
  - _self_

name: auto
_target_: co2cast.forecasters.blend.Blend
members:
  drift: {fade_after: 5}  # the inner backtest goes no further
prior: {wmtl_growth: 12, elasticity: 6}  # the weights before any evidence; the others count 1
origins: 8    # of the inner backtest
caution: 4.0  # how firmly the weights keep to the prior
