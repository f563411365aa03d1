# Any key here or in a group's file can be set after a command: co2cast sweep search.trials=100
defaults:
  - _self_
  - data: starter
  - model: wmtl_growth
  - eval: backtest
  - optional space: ${model}
  - paper: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
device: cpu    # or cuda
workers: auto  # a number of processes, or a Dask scheduler such as tcp://127.0.0.1:8786
out: null      # a folder that gets a copy of the result files
trusted: []    # your own modules that a stored model may import, such as [my_models]

search:
  trials: 40     # in all: a larger number carries the same study on
  name: null     # by default, one that changes whenever the data, model, space or seed does
  sampler: gp    # or tpe, random
  round_size: 4  # trials proposed together, and so the most workers that help
  keep: 6        # the best trials that the model blends; 1 takes the best alone, as the paper does
  prune: true    # stop hopeless trials early
  storage: null  # a database address; by default mlruns/optuna.db

from: null     # a run's id or name, champion, challenger, or a folder made by out=
version: null  # of the registered model

# compare
models: [auto, wmtl_growth, ridge]
baselines: [last, drift, damped, ratio]
nested: false  # tune each model afresh inside every fold

# explain
explain:
  task: null  # by default the target
  seeds: 3
  repeats: 10
  correlation: 0.9  # drivers at least this alike are also permuted together

# forecast, report
scenarios: [trend]  # files in conf/scenario/; after a command, scenario=NAME or 'scenario=[a,b]'
until: 2045
projections: true  # false leaves out the dataset's outside projections

# backcast
policy: null  # the name of a target in the data config
levers: []    # drivers, or parts of the total
probability: 0.5

# promote
force: false
reason: ""

# ui, serve
host: 127.0.0.1
port: null  # 5000 for ui, 5001 for serve

hydra:  # MLflow keeps the record, so Hydra writes none
  output_subdir: null
  run: {dir: .}
  sweep: {subdir: .}
