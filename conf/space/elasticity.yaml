penalty: {low: 0.3, high: 30.0, log: true}
half_life: {low: 3.0, high: 30.0, log: true}
trend.half_life: {low: 5.0, high: 60.0, log: true, for_forecasts: true}
trend.penalty: {low: 0.3, high: 100.0, log: true, for_forecasts: true}
trend.main_weight: {low: 0.3, high: 1.0, for_forecasts: true}
