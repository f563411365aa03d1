hidden: {low: 2, high: 7}
optimiser.abandon_rate: {low: 0.05, high: 0.5}
optimiser.levy_step: {low: 0.1, high: 2.0}
optimiser.abandonment: {choices: [coordinates, worst]}
optimiser.attraction: {low: 0.4, high: 0.9}
optimiser.damping: {low: 0.6, high: 1.0}
