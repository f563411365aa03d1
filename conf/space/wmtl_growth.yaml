learning_rate: {low: 0.003, high: 0.03, log: true}
layers: {low: 1, high: 2}
widths: {choices: [16, 32, 64], per: layers}
activations: {choices: [relu, tanh, selu], per: layers}
epochs: {choices: [10, 20, 40], staged: true}
penalty: {low: 10.0, high: 200.0, log: true}
half_life: {low: 4.0, high: 30.0, log: true}
main_weight: {low: 0.1, high: 0.95}
trend.half_life: {low: 5.0, high: 60.0, log: true, for_forecasts: true}
trend.penalty: {low: 0.3, high: 100.0, log: true, for_forecasts: true}
trend.main_weight: {low: 0.3, high: 1.0, for_forecasts: true}
