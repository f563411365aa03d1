# A small net on levels, trained by accelerated particle swarm optimisation.
name: apsonn
_target_: co2cast.SwarmRegressor
hidden: 5
evaluations: 50000
runs: 1
random_state: ${seed}
optimiser:
  _target_: co2cast.models.swarm.AcceleratedPSO
  population: 25
  attraction: 0.7
  noise: 0.1
  noise_decay: 0.001
