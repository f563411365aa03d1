# A small net on levels, trained by an artificial bee colony.
name: abcnn
_target_: co2cast.SwarmRegressor
hidden: 5
evaluations: 50000
runs: 1
random_state: ${seed}
optimiser:
  _target_: co2cast.models.swarm.BeeColony
  population: 25
  modification_rate: 0.0
  limit: null
