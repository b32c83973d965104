"""Dental coherence: the reward of Eq. 1, and the assignment that maximises it.

The paper's pairs (n, c) of an object and a number are listed along one axis of length A.
"""

import dataclasses

import numpy as np

# CP-SAT is given its model as a message, since `cp_model` takes half a second to import pandas.
from ortools.sat import cp_model_pb2, sat_parameters_pb2
from ortools.sat.python import swig_helper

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
    parameters = sat_parameters_pb2.SatParameters(
        num_workers=1,  # More would race, and break ties differently each time.
        linearization_level=2,
        max_deterministic_time=time_limit,
    )
    solver = swig_helper.SolveWrapper()
    solver.set_parameters(parameters)
    response = solver.solve(_model(gain, options.q, rivals))
    found = np.zeros(len(gain), bool)
    if response.solution:
        found[:] = response.solution[: len(gain)]
    if response.status == cp_model_pb2.OPTIMAL:
        return found, True
    greedy = _greedy(gain, options.q, rivals)
    return max(found, greedy, key=lambda e: float(coherence_reward(gain, e, options.q))), False


def _model(gain: np.ndarray, q: np.ndarray, rivals: np.ndarray) -> cp_model_pb2.CpModelProto:
    """Its variables are `e`, then one for each overlapping pair, that is 1 if both are kept."""
    model, useful = cp_model_pb2.CpModelProto(), gain > 0
    pairs = np.argwhere(np.triu(q * np.outer(useful, useful) * ~rivals))
    for may_be_chosen in [*useful, *[True] * len(pairs)]:
        model.variables.add(domain=[0, int(may_be_chosen)])
    for clique in _cliques(rivals, np.flatnonzero(useful).tolist()):
        model.constraints.add().at_most_one.literals.extend(clique)
    for both, (a, b) in enumerate(pairs.tolist(), len(gain)):
        model.constraints.add().bool_or.literals.extend([~a, ~b, both])  # ~a is "not a".
    losses = np.r_[-gain, 2 * q[pairs[:, 0], pairs[:, 1]]]  # CP-SAT minimises.
    model.objective.vars.extend(range(len(losses)))
    model.objective.coeffs.extend(np.rint(losses * _RESOLUTION).astype(int).tolist())
    return model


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
