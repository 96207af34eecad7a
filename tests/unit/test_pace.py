import pytest
from helpers import scenario

from weaklink.measure.pace import PaceReading, stock_twin


@pytest.mark.parametrize(
    ("lines", "flows"),
    [
        ("tunnels: 4", 1),
        ("streams: 32", 32),
        ("tunnels: 20\nlayout: server", 20),
        ("tunnels: 20\nlayout: server\nstreams: 8", 64),
        ("tunnels: 20\nlayout: server\ntraffic: udp", 1),
    ],
)
def test_the_twin_carries_as_many_flows_as_one_process_of_the_case(lines, flows):
    twin = stock_twin(scenario(f"cpu: pi4\n{lines}").cases[0])
    assert (twin.tunnels, twin.streams, stock_twin(twin)) == (1, flows, twin)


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
