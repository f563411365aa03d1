learning_rate: {low: 0.003, high: 0.03, log: true}
layers: {low: 1, high: 2}
widths: {choices: [16, 32, 64], per: layers}
activations: {choices: [relu, tanh, selu], per: layers}
epochs: {choices: [10, 20, 40], staged: true}
penalty: {low: 10.0, high: 200.0, log: true}
half_life: {low: 4.0, high: 30.0, log: true}
main_weight: {low: 0.1, high: 0.95}
