caution: {low: 2.0, high: 200.0, log: true}
members.wmtl_growth.penalty: {low: 10.0, high: 200.0, log: true}
members.elasticity.penalty: {low: 0.3, high: 30.0, log: true}
