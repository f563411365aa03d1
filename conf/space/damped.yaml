defaults: [drift]
