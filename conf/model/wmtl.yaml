# Weighted multi-task learning on levels, as published. The settings are the paper's (Table 2),
# which it tuned on all years of data=sweden: there, no score of theirs is truly held out.
defaults: [mtl, _self_]

name: wmtl
_target_: co2cast.WMTLRegressor
widths: [256, 512, 64]
epochs: 20
batch_size: 4
main_weight: 0.51
