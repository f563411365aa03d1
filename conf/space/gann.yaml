hidden: {low: 2, high: 7}
optimiser.crossover_rate: {low: 0.6, high: 1.0}
optimiser.mutation_rate: {low: 0.02, high: 0.3}
optimiser.noise: {low: 0.003, high: 0.3, log: true}
optimiser.noise_decay: {low: 0.0001, high: 0.1, log: true}
