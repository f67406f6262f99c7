import pytest

from hdl.zeta import zeta


@pytest.mark.parametrize("reference", range(1, 9))
def test_zeta_is_the_papers_table(reference):
    half, odd = divmod(reference, 2)
    table = {False: (half + odd, half), True: (half + 1 - odd, half + 1 if odd else half - 1)}
    start, phase = divmod(reference - 1, 2)
    for outer, expected in table.items():
        assert tuple(start + zeta(2, phase, outer, module) for module in range(2)) == expected


@pytest.mark.parametrize("phase", range(4))
def test_on_64_chips_zeta_covers_the_window(phase):
    fetched = {4 * zeta(4, phase, False, residue) + residue for residue in range(4)}
    assert fetched == set(range(phase, phase + 4))
