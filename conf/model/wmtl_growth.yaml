# Weighted multi-task learning on change from the last known year, pooled over regions.
name: wmtl_growth
_target_: co2cast.forecasters.change.growth.GrowthWMTL
widths: [32]
activations: [relu]
dropout: 0.0
learning_rate: 0.01
epochs: 20        # of ten batches each
batch_size: 128
penalty: 40.0     # the pull toward the ratio baseline
half_life: 10.0   # years, after which a past change counts half
main_weight: 0.4  # 1 leaves the sectors out of the shared loss; null weighs all tasks alike
prune_below: 0.0  # a sector whose change has a lower R² leaves the shared loss; null keeps all
pooled: true      # false learns from each reported region alone
ensemble: 3
device: ${device}
random_state: ${seed}
trend:  # where emissions head when nothing is stated
  half_life: 20.0
  penalty: 1.0
  main_weight: 0.8  # 1 leaves the sectors out
  borrow: true      # whether a short table also learns from the packaged one
