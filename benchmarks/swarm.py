"""Ten swarm runs of the 12-5-1 net on the OPEC table, on one core: co2cast, mealpy and EvoX.

Every tool gets the same objective, starting box, population and number of evaluations. EvoX has no
cuckoo search, so it is compared on PSO. Quality is the final training MSE, averaged over the runs; the rivals
clip positions to the box and ours do not, so it compares the tools as they come, not the arithmetic.
"""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import torch
from evox import core
from evox.algorithms import PSO as EvoxPSO
from evox.workflows import StdWorkflow
from mealpy import CSA, FloatVar
from mealpy import PSO as MealpyPSO
from threadpoolctl import threadpool_limits

from benchmarks.ground import one_core, table
from co2cast.models.scaling import min_max, scale
from co2cast.models.swarm import PSO, Cuckoo, HybridCuckoo, Optimiser, SwarmRegressor

RUNS, POPULATION, EVALUATIONS, HELD_OUT = 10, 25, 50_000, 3
FAN_IN, HIDDEN = 13, 5
SPLIT = FAN_IN * HIDDEN
WEIGHTS = SPLIT + HIDDEN + 1
ROUNDS = EVALUATIONS // POPULATION
SWARM = PSO()


def ours(optimiser: Optimiser, X: np.ndarray, y: np.ndarray) -> float:
    return SwarmRegressor(optimiser, HIDDEN, EVALUATIONS, RUNS).fit(X, y).state_["train_mse"].mean()


def with_mealpy(algorithm: Callable[..., Any], inputs: np.ndarray, y: np.ndarray) -> float:
    def mse(weights: np.ndarray) -> float:
        error = np.tanh(inputs @ weights[:SPLIT].reshape(FAN_IN, HIDDEN)) @ weights[SPLIT:-1] + weights[-1] - y
        return error @ error / len(y)

    problem = {"obj_func": mse, "bounds": FloatVar([-1.0] * WEIGHTS, [1.0] * WEIGHTS), "log_to": None}
    solve = partial(algorithm(epoch=ROUNDS, pop_size=POPULATION).solve, termination={"max_fe": EVALUATIONS})
    return float(np.mean([solve(dict(problem), seed=run).target.fitness for run in range(RUNS)]))


class NetError(core.Problem):
    def __init__(self, inputs: np.ndarray, y: np.ndarray) -> None:
        super().__init__()
        self.inputs, self.y = torch.tensor(inputs).float(), torch.tensor(y).float()

    def evaluate(self, swarm: torch.Tensor) -> torch.Tensor:
        hidden = torch.tanh(swarm[:, :SPLIT].reshape(-1, HIDDEN, FAN_IN) @ self.inputs.T)
        predicted = (hidden * swarm[:, SPLIT:-1, None]).sum(dim=1) + swarm[:, -1:]
        return (predicted - self.y).square().mean(dim=1)


def with_evox(inputs: np.ndarray, y: np.ndarray, compiled: bool) -> Callable[[], float]:
    """All runs under one vmap. Compiling happens here, before the clock starts."""
    torch.manual_seed(0)
    box, problem = torch.ones(WEIGHTS), NetError(inputs, y)
    workflows = [
        StdWorkflow(EvoxPSO(POPULATION, -box, box, SWARM.inertia, SWARM.cognitive, SWARM.social), problem)
        for _ in range(RUNS)
    ]
    for workflow in workflows:
        workflow.init_step()
    parameters, buffers = torch.func.stack_module_state(workflows)
    step = core.vmap(core.use_state(workflows[0].step), randomness="different")
    step = core.compile(step) if compiled else step

    @torch.no_grad()
    def search(rounds: int = ROUNDS) -> float:
        state = {name: value.clone() for name, value in (parameters | buffers).items()}
        for _ in range(rounds - 1):
            state = step(state)
        return state["algorithm.global_best_fit"].mean().item()

    search(rounds=5)
    return search


def measure() -> pd.DataFrame:
    opec = pd.read_csv(table("opec"), index_col="year").to_numpy()[:-HELD_OUT]
    scaled = scale(opec, min_max(opec))
    X, y = scaled[:, :-1], scaled[:, -1]
    inputs = np.column_stack([X, np.ones(len(X))]) / np.sqrt(FAN_IN)
    their_pso = partial(MealpyPSO.OriginalPSO, c1=SWARM.cognitive, c2=SWARM.social, w=SWARM.inertia)
    torch.set_num_threads(1)
    contests: dict[str, dict[str, Callable[[], float]]] = {
        "Ten cuckoo searches on opec": {
            "co2cast": partial(ours, Cuckoo(), X, y),
            "co2cast, hybrid": partial(ours, HybridCuckoo(), X, y),
            "mealpy": partial(with_mealpy, partial(CSA.OriginalCSA, p_a=0.25), inputs, y),
        },
        "Ten particle swarms on opec": {
            "co2cast": partial(ours, SWARM, X, y),
            "mealpy": partial(with_mealpy, their_pso, inputs, y),
            "EvoX": with_evox(inputs, y, compiled=False),
            "EvoX, compiled beforehand": with_evox(inputs, y, compiled=True),
        },
    }
    rows = []
    with one_core(), threadpool_limits(1):
        for work, tools in contests.items():
            for tool, run in tools.items():
                start = perf_counter()
                quality = float(run())
                rows.append({"work": work, "tool": tool, "seconds": perf_counter() - start, "quality": quality})
    results = pd.DataFrame(rows)
    return results.assign(**{"times ours": results["seconds"] / results.groupby("work")["seconds"].transform("first")})
