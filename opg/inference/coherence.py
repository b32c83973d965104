"""Dental coherence: the reward of Eq. 1, and the assignment that maximises it.

The paper's pairs (n, c) of an object and a number are listed along one axis of length A.
"""

import dataclasses

import numpy as np
from ortools.sat.python import cp_model

# In CP-SAT's deterministic seconds, so that a busy or slow machine gives the same chart.
TIME_LIMIT = 2.0
_RESOLUTION = 100_000  # CP-SAT needs whole numbers.


@dataclasses.dataclass(frozen=True, eq=False)
class Options:
    """The A assignments that a decoder chooses among."""

    objects: np.ndarray  # int [A]: the paper's n
    classes: np.ndarray  # int [A]: the paper's c
    p: np.ndarray  # [A]: the probability that object n is of class c
    q: np.ndarray  # [A, A]: the IoU of their masks, with 0 on the diagonal


def coherence_reward(p: np.ndarray, e: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Eq. 1, for indicators `e` [..., A]. Each overlapping pair counts twice, as printed."""
    return np.sum(p * e, axis=-1) - np.sum((e @ q) * e, axis=-1)


def decode_coherence(
    options: Options, cost: float, time_limit: float = TIME_LIMIT
) -> tuple[np.ndarray, bool]:
    """The `e` that maximises Eq. 1 less `cost` an assignment, and whether that is proven."""
    gain = options.p - cost
    rivals = _rivals(options, gain)
    model = cp_model.CpModel()
    e = {a: model.new_bool_var("") for a in np.flatnonzero(gain > 0)}
    for clique in _cliques(rivals, list(e)):
        model.add_at_most_one(e[a] for a in clique)
    terms, weights = list(e.values()), [gain[a] for a in e]
    for a, b in np.argwhere(np.triu(options.q * np.outer(gain > 0, gain > 0) * ~rivals)):
        both = model.new_bool_var("")
        model.add_bool_or([~e[a], ~e[b], both])
        terms.append(both)
        weights.append(-2 * options.q[a, b])
    whole = [round(weight * _RESOLUTION) for weight in weights]
    model.maximize(cp_model.LinearExpr.weighted_sum(terms, whole))

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # More would race, and break ties differently each time.
    solver.parameters.linearization_level = 2
    solver.parameters.max_deterministic_time = time_limit
    status = solver.solve(model)
    found = np.zeros(len(gain), bool)
    if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        found[list(e)] = [solver.boolean_value(chosen) for chosen in e.values()]
    if status == cp_model.OPTIMAL:
        return found, True
    greedy = _greedy(gain, options.q, rivals)
    return max(found, greedy, key=lambda e: float(coherence_reward(gain, e, options.q))), False


def _rivals(options: Options, gain: np.ndarray) -> np.ndarray:
    """[A, A]: the pairs that are never both chosen.

    They share a number or an object, or overlap so much that dropping the weaker loses nothing.
    """
    rivals = 2 * options.q >= np.minimum.outer(gain, gain)
    rivals |= np.equal.outer(options.classes, options.classes)
    rivals |= np.equal.outer(options.objects, options.objects)
    np.fill_diagonal(rivals, False)
    return rivals


def _cliques(rivals: np.ndarray, members: list[int]) -> list[list[int]]:
    """Groups of mutual rivals that cover every rival pair; CP-SAT solves these far faster."""
    among = np.isin(np.arange(len(rivals)), members)
    uncovered = rivals & among & among[:, None]
    cliques = []
    for a in members:
        while uncovered[a].any():
            clique, open_ = [a], rivals[a] & among
            while open_.any():
                clique.append(int(np.argmax(open_ * (1 + uncovered[a]))))
                open_ &= rivals[clique[-1]]
            uncovered[np.ix_(clique, clique)] = False
            cliques.append(clique)
    return cliques


def _greedy(gain: np.ndarray, q: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """A sound assignment for when the time limit leaves the solver with a poor one, or none."""
    e = np.zeros(len(gain), bool)
    for a in np.argsort(-gain, kind="stable"):
        e[a] = gain[a] > 2 * q[a] @ e and not (rivals[a] & e).any()
    return e
