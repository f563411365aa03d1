defaults: [basic, _self_]

main_weight: {low: 0.1, high: 0.95}
