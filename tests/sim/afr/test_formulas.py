import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycast.errors import InputError
from sim.afr.formulas import dynamic_bound, mean_static_loss, static_loss, worst_static_loss

CHECKS = [((1, 2), 0.1213, 0.1716), ((5, 1, 3, 2), 0.3154, 0.4384)]


def by_definition(periods, exact):
    keep = [
        math.prod(max(0, 2 - own / other) if exact else other / own for other in periods if other < own)
        for own in periods
    ]
    return 1 - sum(share / own for share, own in zip(keep, periods, strict=True)) / sum(
        1 / t for t in periods
    )


@pytest.mark.parametrize(("squares", "published", "exact"), CHECKS)
def test_check_values(squares, published, exact):
    assert static_loss(np.sqrt(squares), exact=False) == pytest.approx(published, abs=5e-5)
    assert static_loss(np.sqrt(squares)) == pytest.approx(exact, abs=5e-5)


@given(st.lists(st.floats(0.1, 10) | st.sampled_from([1.0, 1.1]), min_size=1, max_size=30))
def test_both_forms_follow_their_definitions_under_the_bound(periods):
    published, exact = static_loss(periods, exact=False), static_loss(periods)
    assert (published, exact) == pytest.approx(
        [by_definition(periods, form) for form in (False, True)], abs=1e-9
    )
    assert 0 <= published <= exact + 1e-12 <= dynamic_bound(len(periods)) + 2e-12


@pytest.mark.parametrize("exact", [False, True])
def test_the_mean_matches_quadrature(exact):
    grid = 0.4 + 0.6 * (np.arange(100) + 0.5) / 100
    expected = np.mean([by_definition(pair, exact) for pair in itertools.product(grid, grid)])
    mean = mean_static_loss(2, 0.4, exact)
    assert abs(mean.mean - expected) < 2 * mean.margin < 0.002


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("z", [0.1, 0.6, 0.9])
def test_the_search_beats_an_exhaustive_grid(z, exact):
    farms = itertools.combinations_with_replacement(np.linspace(z, 1, 16).tolist(), 4)
    worst = worst_static_loss(4, z, exact)
    assert worst.loss >= max(by_definition(farm, exact) for farm in farms) - 1e-7
    assert worst.loss == pytest.approx(by_definition(worst.periods, exact))
    assert z <= min(worst.periods) <= max(worst.periods) <= 1


def test_at_512_nodes_the_search_beats_every_farm_of_two_speeds():
    two_speeds = max(static_loss([0.9] * fast + [1] * (512 - fast)) for fast in range(1, 100))
    assert (
        mean_static_loss(512, 0.9).mean < two_speeds <= worst_static_loss(512, 0.9).loss < dynamic_bound(512)
    )


@pytest.mark.parametrize("periods", [[], [0], [1, -1], [math.nan], [math.inf], [1] * 1025])
def test_bad_periods(periods):
    with pytest.raises(InputError):
        static_loss(periods)
