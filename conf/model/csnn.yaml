# A small net on levels, trained by cuckoo search.
name: csnn
_target_: co2cast.SwarmRegressor
hidden: 5
evaluations: 50000
runs: 1
random_state: ${seed}
optimiser:
  _target_: co2cast.models.swarm.Cuckoo
  population: 25
  abandon_rate: 0.25
  levy_step: 1.0
  abandonment: coordinates
