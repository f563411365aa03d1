# A small net on levels, trained by particle swarm optimisation.
name: psonn
_target_: co2cast.SwarmRegressor
hidden: 5
evaluations: 50000
runs: 1
random_state: ${seed}
optimiser:
  _target_: co2cast.models.swarm.PSO
  population: 25
  inertia: 0.7298
  cognitive: 1.49618
  social: 1.49618
  max_speed: 0.4
