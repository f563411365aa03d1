epsilon: {low: 1.1, high: 3.0}
