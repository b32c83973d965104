"""Solves the quadratic assignment of numbers to objects with CP-SAT, for both pipelines.

The possible assignments, each a pair of an object and a number, lie along one axis of length A.
"""

import dataclasses

import numpy as np
from ortools.linear_solver import pywraplp  # `cp_model` imports pandas, which is ten times slower.

# In CP-SAT's deterministic seconds, so that a busy or slow machine gives the same chart.
TIME_LIMIT = 2.0
_RESOLUTION = 100_000  # CP-SAT needs whole numbers.
# More workers would race, and break ties differently each time. CP-SAT would swallow Ctrl-C.
_PARAMETERS = "num_workers:1 catch_sigint_signal:false linearization_level:2"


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


def solve(problem: Problem, time_limit: float = TIME_LIMIT) -> tuple[np.ndarray, bool]:
    """The best choice as bool [A], and whether it was proven optimal within the time limit."""
    exclusive = _exclusive_pairs(problem)
    chosen, optimal = _search(problem, exclusive, time_limit)
    if not optimal:
        chosen = max(chosen, _greedy(problem, exclusive), key=problem.total)
    return chosen, optimal


def _search(problem: Problem, exclusive: np.ndarray, time_limit: float) -> tuple[np.ndarray, bool]:
    useful = problem.gains > 0
    solver = pywraplp.Solver.CreateSolver("CP_SAT")
    solver.SetSolverSpecificParametersAsString(f"{_PARAMETERS} max_deterministic_time:{time_limit}")

    def indicator(loss: float) -> pywraplp.Variable:
        variable = solver.BoolVar("")
        solver.Objective().SetCoefficient(variable, round(float(loss) * _RESOLUTION))
        return variable

    choices = {a: indicator(-problem.gains[a]) for a in np.flatnonzero(useful).tolist()}
    for clique in _cliques(exclusive, useful):
        solver.Add(solver.Sum(choices[a] for a in clique) <= 1)
    for a, b in np.argwhere(np.triu(problem.penalties * np.outer(useful, useful) * ~exclusive, 1)):
        solver.Add(choices[a] + choices[b] - indicator(problem.penalties[a, b]) <= 1)
    status = solver.Solve()
    chosen = np.zeros(len(useful), bool)
    if status in (solver.OPTIMAL, solver.FEASIBLE):
        chosen[useful] = [choice.solution_value() > 0.5 for choice in choices.values()]
    return chosen, status == solver.OPTIMAL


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
