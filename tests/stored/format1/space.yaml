penalty: {low: 0.3, high: 30.0, log: true}
half_life: {low: 3.0, high: 30.0, log: true}
