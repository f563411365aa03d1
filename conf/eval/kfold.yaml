# The WMTL paper's shuffled folds. They test interpolation between known years, not forecasting.
name: kfold
folds: 6
repeats: 1
metric: mse  # or r2, mape, mae, rmse
