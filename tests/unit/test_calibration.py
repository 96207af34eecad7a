"""What a run learns of the host's drift."""

from types import SimpleNamespace

import pytest

from weaklink.cpu.predict import predict
from weaklink.emulation.planning import Host
from weaklink.errors import SampleError
from weaklink.measure import calibration as calibrating
from weaklink.scenario.case import Case

LAB = SimpleNamespace(facts_of=lambda _: {}, backend=SimpleNamespace(name="test", prepare=str), host=Host("x86_64"))
GCM, CHACHA = (predict(Case("pi4", cipher=name).normalised()) for name in ("AES-256-GCM", "CHACHA20-POLY1305"))


@pytest.fixture
def cached(monkeypatch, tmp_path):
    """Made by an earlier run, at 1 s a byte. The host now takes 3."""
    monkeypatch.setenv("WEAKLINK_CACHE", str(tmp_path))
    for cost in (1, 3):
        monkeypatch.setattr(
            calibrating, "take_reading", lambda *_, cost=cost: SimpleNamespace(seconds_per_byte=lambda *_: cost)
        )
        for stock in (GCM, CHACHA) if cost == 1 else ():
            calibrating.Calibration(LAB).measure(LAB, stock)
    return calibrating.Calibration(LAB)


def test_drift_is_not_counted_again_after_recalibration(cached):
    for drift in (2, 2, 2, 3):
        cached.learn(LAB, GCM, drift)
    assert sorted(cost.device for cost in cached.costs.values()) == [1, 3]
    assert (cached.drift(GCM), cached.drift(CHACHA)) == (1, 2)


def test_a_failed_recalibration_keeps_the_old_costs(cached, monkeypatch):
    def fail(*_):
        raise SampleError("it crashed")

    monkeypatch.setattr(calibrating, "take_reading", fail)
    cached.learn(LAB, GCM, 3)
    assert [cost.device for cost in cached.costs.values()] == [1, 1]
