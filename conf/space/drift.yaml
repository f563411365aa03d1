years: {low: 2, high: 20}
