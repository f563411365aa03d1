caution: {low: 2.0, high: 200.0, log: true}
members.wmtl_growth.penalty: {low: 10.0, high: 200.0, log: true}
members.elasticity.penalty: {low: 0.3, high: 30.0, log: true}
trend.half_life: {low: 5.0, high: 60.0, log: true, for_forecasts: true}
trend.penalty: {low: 0.3, high: 100.0, log: true, for_forecasts: true}
trend.main_weight: {low: 0.3, high: 1.0, for_forecasts: true}
