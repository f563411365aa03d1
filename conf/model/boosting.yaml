# Gradient-boosted trees on the terms of wmtl_growth. Any scikit-learn regressor can be named in this way.
name: boosting
_target_: sklearn.ensemble.HistGradientBoostingRegressor
loss: absolute_error
learning_rate: 0.15
max_iter: 30
max_leaf_nodes: 8
min_samples_leaf: 40
max_bins: 63
early_stopping: false
random_state: ${seed}
