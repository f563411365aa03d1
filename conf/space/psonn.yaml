hidden: {low: 2, high: 7}
optimiser.inertia: {low: 0.4, high: 0.8}
optimiser.cognitive: {low: 1.0, high: 2.0}
optimiser.social: {low: 1.0, high: 2.0}
