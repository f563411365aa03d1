# A small net on levels, trained by hybrid cuckoo search.
name: hcsnn
_target_: co2cast.SwarmRegressor
hidden: 5
evaluations: 50000
runs: 1
random_state: ${seed}
optimiser:
  _target_: co2cast.models.swarm.HybridCuckoo
  population: 25
  abandon_rate: 0.25
  levy_step: 1.0
  abandonment: coordinates
  attraction: 0.7
  damping: 0.9
  brake: true
  noise: 0.01
  noise_decay: 0.0001
  levy_scale: 0.1
