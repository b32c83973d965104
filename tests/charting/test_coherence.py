import itertools

import numpy as np
import pytest

from opg.charting.coherence import Options, coherence_reward, decode_coherence


def random_options(seed, objects=5, classes=3, overlapping=0.4):
    rng = np.random.default_rng(seed)
    count = objects * classes
    q = np.triu(rng.random((count, count)) ** 3 * (rng.random((count, count)) < overlapping), 1)
    p = rng.dirichlet(np.full(classes + 1, 0.6), objects)[:, 1:]
    return Options(*np.divmod(np.arange(count), classes), p.ravel(), q + q.T)


def is_allowed(options, e):
    return len(set(options.objects[e])) == len(set(options.classes[e])) == e.sum()


def test_eq_1_on_a_worked_example():
    q = np.array([[0, 0.1, 0.5], [0.1, 0, 0], [0.5, 0, 0]])
    reward = coherence_reward(np.array([0.9, 0.8, 0.7]), np.array([[1, 1, 0], [1, 1, 1]]), q)
    assert reward == pytest.approx([1.7 - 0.2, 2.4 - 0.2 - 1.0])


@pytest.mark.parametrize("seed", range(40))
def test_the_solver_finds_the_brute_force_optimum(seed):
    options, cost = random_options(seed), (0, 0.1)[seed % 2]
    every = (
        np.equal.outer(choice, range(3)).ravel()
        for choice in itertools.product(range(-1, 3), repeat=5)
    )
    best = max(
        coherence_reward(options.p - cost, e, options.q) for e in every if is_allowed(options, e)
    )
    e, optimal = decode_coherence(options, cost)
    assert optimal and is_allowed(options, e)
    assert coherence_reward(options.p - cost, e, options.q) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("time_limit", [0, 0.01])
def test_the_time_limit_gives_a_sound_repeatable_assignment_and_says_so(time_limit):
    options = random_options(0, objects=30, classes=10)
    options = Options(options.objects, options.classes, options.p + 0.3, options.q / 5)
    e, optimal = decode_coherence(options, 0.0, time_limit)
    assert not optimal and is_allowed(options, e)
    assert coherence_reward(options.p, e, options.q) > 3
    assert np.array_equal(e, decode_coherence(options, 0.0, time_limit)[0])
