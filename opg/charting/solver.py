"""Solves the quadratic assignment of numbers to objects with CP-SAT, for both pipelines.

The possible assignments, each a pair of an object and a number, lie along one axis of length A.
"""

import dataclasses
import importlib
import threading

import numpy as np

# In CP-SAT's deterministic seconds, so that a busy or slow machine gives the same chart.
TIME_LIMIT = 2.0
_RESOLUTION = 100_000  # CP-SAT needs whole numbers.


@dataclasses.dataclass(frozen=True, eq=False)
class Problem:
    """Choose assignments with the highest total, using no object and no class twice."""

    objects: np.ndarray  # int [A]
    classes: np.ndarray  # int [A]
    gains: np.ndarray  # [A]: what each assignment adds to the total
    penalties: np.ndarray  # [A, A], symmetric and not negative: paid once for each chosen pair

    def total(self, chosen: np.ndarray) -> float:
        """The gains less the penalties of `chosen`, which is bool [A]."""
        return self.gains[chosen].sum() - np.triu(self.penalties[np.ix_(chosen, chosen)], 1).sum()


def preload() -> None:
    """Imports CP-SAT in the background. That takes as long as the networks' first run."""
    threading.Thread(target=importlib.import_module, args=["ortools.sat.python.cp_model"]).start()


def solve(problem: Problem, time_limit: float = TIME_LIMIT) -> tuple[np.ndarray, bool]:
    """The best choice as bool [A], and whether it was proven optimal within the time limit."""
    exclusive = _exclusive_pairs(problem)
    chosen, optimal = _search(problem, exclusive, time_limit)
    if not optimal:
        chosen = max(chosen, _greedy(problem, exclusive), key=problem.total)
    return chosen, optimal


def _search(problem: Problem, exclusive: np.ndarray, time_limit: float) -> tuple[np.ndarray, bool]:
    from ortools.sat.python import cp_model  # It imports pandas, which is slow: see `preload`.

    useful = problem.gains > 0
    model = cp_model.CpModel()
    choices = {a: model.new_bool_var("") for a in np.flatnonzero(useful).tolist()}
    for clique in _cliques(exclusive, useful):
        model.add_at_most_one([choices[a] for a in clique])
    variables, losses = list(choices.values()), list(-problem.gains[useful])
    for a, b in np.argwhere(np.triu(problem.penalties * np.outer(useful, useful) * ~exclusive, 1)):
        both = model.new_bool_var("")
        model.add_bool_or([~choices[a], ~choices[b], both])
        variables.append(both)
        losses.append(problem.penalties[a, b])
    whole_losses = [round(float(loss) * _RESOLUTION) for loss in losses]
    model.minimize(cp_model.LinearExpr.weighted_sum(variables, whole_losses))

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # More would race, and break ties differently each time.
    solver.parameters.linearization_level = 2
    solver.parameters.max_deterministic_time = time_limit
    solver.parameters.catch_sigint_signal = False  # CP-SAT would otherwise swallow Ctrl-C.
    status = solver.solve(model)
    chosen = np.zeros(len(useful), bool)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        chosen[useful] = [solver.boolean_value(choice) for choice in choices.values()]
    return chosen, status == cp_model.OPTIMAL


def _exclusive_pairs(problem: Problem) -> np.ndarray:
    """bool [A, A]: the pairs that are never both chosen.

    They share a class or an object, or their penalty is so high that dropping one loses nothing.
    """
    exclusive = problem.penalties >= np.minimum.outer(problem.gains, problem.gains)
    exclusive |= np.equal.outer(problem.classes, problem.classes)
    exclusive |= np.equal.outer(problem.objects, problem.objects)
    np.fill_diagonal(exclusive, False)
    return exclusive


def _cliques(exclusive: np.ndarray, among: np.ndarray) -> list[list[int]]:
    """Mutually exclusive groups that cover every exclusive pair. CP-SAT solves these far faster."""
    uncovered = exclusive & among & among[:, None]
    cliques = []
    for a in np.flatnonzero(among).tolist():
        while uncovered[a].any():
            clique, may_join = [a], exclusive[a] & among
            while may_join.any():
                clique.append(int(np.argmax(may_join * (1 + uncovered[a]))))
                may_join &= exclusive[clique[-1]]
            uncovered[np.ix_(clique, clique)] = False
            cliques.append(clique)
    return cliques


def _greedy(problem: Problem, exclusive: np.ndarray) -> np.ndarray:
    """A valid choice, for when the time limit leaves the search with a poor one, or none."""
    chosen = np.zeros(len(problem.gains), bool)
    for a in np.argsort(-problem.gains, kind="stable"):
        adds = problem.gains[a] > problem.penalties[a] @ chosen
        chosen[a] = adds and not (exclusive[a] & chosen).any()
    return chosen
