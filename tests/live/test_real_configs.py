import subprocess
from concurrent.futures import ThreadPoolExecutor

import real_openvpn

SEEDS = range(300)


def log_of(text):
    return subprocess.run(real_openvpn.COMMAND.split(), input=text, capture_output=True, text=True, timeout=60).stdout


def test_import_agrees_with_openvpn(netns):
    texts = list(map(real_openvpn.generated, SEEDS))
    with ThreadPoolExecutor(2) as pool:
        logs = zip(texts, pool.map(log_of, texts), strict=True)
        found = {real_openvpn.brief(text): real_openvpn.disagreements(text, log) for text, log in logs}
    assert sum(each is not None for each in found.values()) > len(found) / 2
    assert {text: each for text, each in found.items() if each} == {}
