hidden: {low: 2, high: 7}
optimiser.modification_rate: {low: 0.0, high: 0.1}
