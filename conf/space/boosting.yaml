learning_rate: {low: 0.03, high: 0.3, log: true}
max_iter: {choices: [15, 30, 60]}
max_leaf_nodes: {choices: [4, 8, 16]}
min_samples_leaf: {low: 10, high: 200, log: true}
