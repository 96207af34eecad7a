import pytest

from weaklink.measure.pace import PaceReading


def reading(slowness, spent=1.0):
    return PaceReading({"device": 2e-8}, {"device": 2e-8 * slowness}, spent)


@pytest.mark.parametrize(
    ("slowness", "spent", "disturbed"),
    [(1, 1, False), (1.9, 1, False), (0.6, 0.95, False), (1, 0.8, True), (45, 1.3, True), (0.02, 1, True)],
)
def test_a_starved_or_wild_pace_tunnel_marks_its_sample(slowness, spent, disturbed):
    assert reading(slowness, spent).disturbed is disturbed


@pytest.mark.parametrize(("slowness", "step"), [(1.5, 1.5), (45, 4), (0.02, 0.25)])
def test_one_wild_reading_moves_the_next_quota_only_so_far(slowness, step):
    assert reading(slowness).next_cost("device") == pytest.approx(2e-8 * step)
