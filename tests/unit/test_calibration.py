"""What a run learns of the host's drift."""

import os
from pathlib import Path

import pytest
from helpers import measured, rate
from stand_in import COST, StandIn

from weaklink.cpu.predict import predict
from weaklink.errors import SampleError
from weaklink.lab.backend import LabSpec
from weaklink.measure.calibration import Calibration
from weaklink.scenario.case import Case

pytestmark = pytest.mark.usefixtures("no_charts")
GCM, CHACHA = (predict(Case("pi4", cipher=name).normalised()) for name in ("AES-256-GCM", "CHACHA20-POLY1305"))


@pytest.fixture
def slowed():
    """A calibration that an earlier run cached, and a lab on the same host, which is now three times slower."""
    lab = (labs := StandIn()).start(LabSpec("test", 0, (0,), {}))
    for stock in (GCM, CHACHA):
        Calibration(lab, labs.build(None)).measure(lab, stock)
    labs.host_speed = 1 / 3
    return Calibration(lab, labs.build(None)), lab


def costs(calibration):
    return sorted(round(cost.device / COST, 2) for cost in calibration.costs.values())


def test_drift_is_not_counted_again_after_recalibration(slowed):
    calibration, lab = slowed
    for drift in (2, 2, 2, 3):
        calibration.learn(lab, GCM, drift)
    assert costs(calibration) == [1, 3]
    assert (calibration.drift(GCM), calibration.drift(CHACHA)) == (1, 2)


def test_a_failed_recalibration_keeps_the_old_costs(slowed):
    def fail(*_):
        raise SampleError("it crashed")

    calibration, lab = slowed
    lab.observe = fail
    calibration.learn(lab, GCM, 3)
    assert costs(calibration) == [1, 1]


def test_calibration_is_cached_and_rebuilt_when_damaged():
    measured(labs := StandIn(), "cpu: atom-c2758")
    measured(labs, "cpu: atom-c2758\nproto: tcp\ntun_mtu: 1200\nsndbuf: 64k\nfast_io: yes")
    assert labs.calibrated == 1
    for cache in Path(os.environ["WEAKLINK_CACHE"]).glob("calibration-*"):
        cache.write_text(cache.read_text().replace("e-0", "e-1"))
    assert "damaged" in measured(labs, "cpu: atom-c2758")[1].stderr
    assert labs.calibrated == 2


@pytest.mark.parametrize("host_speed", [0.3, 0.7, 1.5])
def test_a_host_that_has_drifted_gives_the_same_figure(host_speed):
    (before,), _ = measured(StandIn(), "cpu: pi4")
    (after,), _ = measured(StandIn(host_speed=host_speed), "cpu: pi4")
    assert rate(after) == pytest.approx(rate(before), rel=0.005)
