# Table 1 of the WMTL paper.
learning_rate: {choices: [0.05, 0.01, 0.005, 0.001, 0.0001, 0.00001]}
layers: {low: 1, high: 5}
widths: {choices: [32, 64, 128, 256, 512, 1024], per: layers}
activations: {choices: [linear, sigmoid, tanh, relu, selu], per: layers}
epochs: {choices: [1, 5, 10, 20, 100, 200], staged: true}
batch_size: {choices: [2, 4, 8]}
dropout: {choices: [0.0, 0.2, 0.4]}
