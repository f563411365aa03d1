hidden: {low: 2, high: 7}
optimiser.attraction: {low: 0.4, high: 0.9}
optimiser.noise: {low: 0.003, high: 0.3, log: true}
optimiser.noise_decay: {low: 0.0001, high: 0.1, log: true}
