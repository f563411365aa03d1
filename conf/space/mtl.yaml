defaults: [basic]
