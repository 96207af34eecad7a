import random
import statistics

from weaklink.timing.drift import least, steadied


def test_steadying_sees_through_a_host_that_is_seldom_at_full_speed():
    chance = random.Random(1)
    true = {job: chance.uniform(1000, 9000) for job in range(0, 2000, 2)}
    rounds, drift = [], 1.5
    for _ in range(8):
        rounds.append({})
        for job in chance.sample(list(true), len(true)):
            drift = chance.uniform(1, 2) if chance.random() < 0.03 else drift
            rounds[-1][job] = true[job] * drift

    def spread(estimate):
        return statistics.stdev(estimate[job] / true[job] for job in true)

    assert spread(steadied(rounds)) < 0.01 < 0.05 < spread(least(rounds))
