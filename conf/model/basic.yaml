# One dense net on levels, trained on the total alone. The settings are the paper's (Table 2).
name: basic
_target_: co2cast.BasicRegressor
widths: [128, 512, 16]
activations: [tanh, tanh, linear]  # linear, sigmoid, tanh, relu or selu
dropout: 0.4
learning_rate: 0.01
epochs: 100
batch_size: 8
patience: null  # stop after this many epochs without gain on rows set aside
validation_fraction: 0.2
ensemble: 1
device: ${device}
random_state: ${seed}
