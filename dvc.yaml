# `dvc repro` runs the dataset, model and split that conf/config.yaml chooses.
# `validate` writes down what was chosen, so later stages rerun only if that has changed.
stages:
  validate:
    cmd: co2cast validate out=results/validate
    deps:
      - data
      - conf/data
      - conf/model
      - conf/space
      - conf/eval
    params:
      - conf/config.yaml: [defaults, seed, device, models, baselines]
    outs:
      - results/validate/data.json: {cache: false}
      - results/validate/model.json: {cache: false}
      - results/validate/rivals.json: {cache: false}

  sweep:
    cmd: co2cast sweep out=results/sweep
    deps:
      - results/validate/data.json
      - results/validate/model.json
    params:
      - conf/config.yaml: [seed, search]
    outs:
      - results/sweep/model
      - results/sweep/config.yaml: {cache: false}
      - results/sweep/run.json: {cache: false}
    metrics:
      - results/sweep/metrics.json: {cache: false}
    plots:
      - results/sweep/trials.csv: {cache: false, x: number, y: value, template: scatter}

  evaluate:
    cmd: co2cast compare from=results/sweep out=results/evaluate
    deps:
      - results/sweep/config.yaml
      - results/validate/data.json
      - results/validate/rivals.json
    params:
      - conf/config.yaml: [nested]
    metrics:
      - results/evaluate/metrics.json: {cache: false}
    plots:
      - results/evaluate/predictions.csv: {cache: false, x: actual, y: predicted, template: scatter}

  forecast:
    cmd: co2cast forecast from=results/sweep out=results/forecast
    deps:
      - results/sweep/model
      - conf/scenario
    params:
      - conf/config.yaml: [scenarios, until]
    outs:
      - results/forecast/forecast.csv: {cache: false}
    plots:
      - results/forecast/forecast.png: {cache: false}

  report:
    cmd: co2cast report from=results/sweep out=results/report
    deps:
      - results/sweep/model
      - results/forecast/forecast.csv
    outs:
      - results/report/report.html: {cache: false}
