# A small net on levels, trained by a genetic algorithm.
name: gann
_target_: co2cast.SwarmRegressor
hidden: 5
evaluations: 50000
runs: 1
random_state: ${seed}
optimiser:
  _target_: co2cast.models.swarm.Genetic
  population: 25
  crossover_rate: 0.9
  blend: 0.5
  mutation_rate: 0.1
  noise: 0.1
  noise_decay: 0.01
