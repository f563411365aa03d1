"""Population searches, and the net they train."""

from co2cast.models.swarm.bees import BeeColony
from co2cast.models.swarm.cuckoo import Cuckoo, HybridCuckoo
from co2cast.models.swarm.genetic import Genetic
from co2cast.models.swarm.particles import PSO, AcceleratedPSO
from co2cast.models.swarm.regressor import SwarmRegressor
from co2cast.models.swarm.search import Optimiser

__all__ = ["PSO", "AcceleratedPSO", "BeeColony", "Cuckoo", "Genetic", "HybridCuckoo", "Optimiser", "SwarmRegressor"]
