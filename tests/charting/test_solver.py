import dataclasses
import itertools

import numpy as np
import pytest

from opg.charting.paper.coherence import coherence_reward
from opg.charting.solver import Problem, solve


def random_problem(seed, objects=5, classes=3, cost=0.0):
    """An instance of Eq. 1, in which 40% of the pairs of masks overlap."""
    rng = np.random.default_rng(seed)
    count = objects * classes
    q = np.triu(rng.random((count, count)) ** 3 * (rng.random((count, count)) < 0.4), 1)
    p = rng.dirichlet(np.full(classes + 1, 0.6), objects)[:, 1:]
    return Problem(*np.divmod(np.arange(count), classes), p.ravel() - cost, 2 * (q + q.T))


def is_allowed(problem, e):
    return len(set(problem.objects[e])) == len(set(problem.classes[e])) == e.sum()


def reward(problem, e):
    return coherence_reward(problem.gains, e, problem.penalties / 2)


@pytest.mark.parametrize("seed", range(40))
def test_the_solver_finds_the_brute_force_optimum_of_eq_1(seed):
    problem = random_problem(seed, cost=(0, 0.1)[seed % 2])
    every = (
        np.equal.outer(choice, range(3)).ravel()
        for choice in itertools.product(range(-1, 3), repeat=5)
    )
    best = max(reward(problem, e) for e in every if is_allowed(problem, e))
    e, optimal = solve(problem)
    assert optimal and is_allowed(problem, e)
    assert reward(problem, e) == pytest.approx(best, abs=1e-4)
    assert problem.total(e) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("objects, cost", [(0, 0), (5, 1)], ids=["no objects", "no gains"])
def test_choosing_nothing_can_be_optimal(objects, cost):
    e, optimal = solve(random_problem(0, objects, cost=cost))
    assert optimal and e.shape == (3 * objects,) and not e.any()


@pytest.mark.parametrize("time_limit", [0, 0.01])
def test_the_time_limit_gives_a_sound_repeatable_assignment_and_says_so(time_limit):
    problem = random_problem(0, objects=30, classes=10, cost=-0.3)
    problem = dataclasses.replace(problem, penalties=problem.penalties / 5)
    e, optimal = solve(problem, time_limit)
    assert not optimal and is_allowed(problem, e)
    assert reward(problem, e) > 3
    assert np.array_equal(e, solve(problem, time_limit)[0])
