from fractions import Fraction
from itertools import product
from math import factorial, prod

from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from gameprob.polytopes.affine import Affine
from gameprob.polytopes.cells import bounds_on, integral, split
from gameprob.polytopes.ring import Ring

SLOPES = st.lists(st.integers(-3, 3).filter(bool), min_size=1, max_size=4)


def form(slopes, level):
    return Affine(fmpq(-level, 2), tuple((i, fmpq(slope)) for i, slope in enumerate(slopes)))


def volume(ring, region):
    return sum((integral(ring, cell, fmpq(1)) for cell in region), fmpq(0))


@given(SLOPES, st.integers(-8, 8))
def test_a_cut_cube_has_the_volume_that_inclusion_and_exclusion_give(slopes, level):
    ring, n = Ring(), len(slopes)
    corners = product((0, 1), repeat=n)
    terms = ((-1) ** sum(v) * max(0, Fraction(level, 2) - sum(map(prod, zip(v, slopes)))) ** n for v in corners)
    expected = Fraction(sum(terms)) / (factorial(n) * prod(slopes))
    assert volume(ring, split(ring, [()], form(slopes, level))[0]) == fmpq(*expected.as_integer_ratio())


@given(st.lists(st.tuples(SLOPES, st.integers(-3, 3)), min_size=1, max_size=3))
def test_the_parts_of_a_split_fill_the_region_and_keep_to_their_sides(walls):
    ring, region = Ring(), [()]
    for wall in (form(*wall) for wall in walls):
        below, above = split(ring, region, wall)
        assert volume(ring, below) + volume(ring, above) == volume(ring, region)
        assert all(volume(ring, [cell]) > 0 for cell in below + above)
        assert all(bounds_on(ring, [cell], wall)[1] <= 0 for cell in below)
        assert all(bounds_on(ring, [cell], wall)[0] >= 0 for cell in above)
        region = below or above
