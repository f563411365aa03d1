# The total and its sectors, weighted alike. The settings are the paper's (Table 2).
defaults: [basic, _self_]

name: mtl
_target_: co2cast.MTLRegressor
widths: [256, 512, 128]
activations: [selu, tanh, linear]
learning_rate: 0.001
batch_size: 2
prune_below: 0.65  # a sector with a lower R² leaves the shared loss; null keeps all
