kernel: {choices: [rbf, exponential, matern32, matern52]}
linear: {choices: [false, true]}
per_driver: {choices: [false, true]}
