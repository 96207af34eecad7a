import json
from pathlib import Path

import pytest
from helpers import weaklink
from hypothesis import given, strategies

from weaklink.errors import InputError
from weaklink.timing.agreement import agreement, random_protocols
from weaklink.timing.classes import PAPER, fit_cubic, load_model
from weaklink.timing.protocol import load_protocol


def compared(*arguments):
    return json.loads(weaklink("model", "compare", *arguments, "--json").stdout)


def described(name, *operations):
    Path(f"{name}.yaml").write_text("messages:\n  first:\n" + "".join(f"    - {{{each}}}\n" for each in operations))
    return name


@given(strategies.tuples(*(strategies.floats(0.1 * scale, 10 * scale) for scale in (1, 1e-2, 1e-6, 1e-10))))
def test_a_cubic_is_recovered(coefficients):
    sizes = [2**power for power in range(3, 15)]
    costs = [sum(each * size**power for power, each in enumerate(coefficients)) for size in sizes]
    assert [fit_cubic(sizes, costs)[name] for name in ("a1", "a2", "a3", "a4")] == pytest.approx(coefficients, rel=1e-4)


def test_the_papers_model():
    hashing = described("a", "operation: hash, bytes: 1000, by: both, times: 2")
    found = compared(hashing, described("b", "operation: Sign, bytes: 10"))
    assert [each["cost"] for each in found["protocols"]] == pytest.approx([4 * 20.59312, 3204.5377])
    assert found["ratio"] == pytest.approx(0.02570495)
    assert found["warnings"] == ["b.yaml:3: 10 bytes is outside the fitted sizes, 16 to 16,384."]


def test_a_model_reads_back_as_it_was_written():
    Path("copy.yaml").write_text(load_model(PAPER).as_yaml())
    assert load_model("copy").curves == load_model(PAPER).curves
    assert "3135.54" in weaklink("model", "show", "copy").stdout


def test_only_a_profile_tells_rsa_from_ecdsa():
    handshakes = "openvpn-handshake-rsa", "openvpn-handshake-ecdsa"
    assert compared(*handshakes)["ratio"] == pytest.approx(1, abs=0.05)
    found = compared(*handshakes, "--cpu", "gx-412tc")
    rsa, ecdsa = found["protocols"]
    assert 70 < rsa["handshakes_s"] < 99.4 < ecdsa["handshakes_s"]  # it makes 99.4 RSA signatures a second
    assert rsa["reconnect_seconds"] == pytest.approx(200 / rsa["handshakes_s"])
    data = compared("openvpn-data-cbc", "openvpn-data-aead", "--cpu", "gx-412tc")
    assert (data["ratio"] > 1, data["protocols"][0]["handshakes_s"]) == (True, None)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        ("operation: encrpyt, bytes: 1", "Did you mean encrypt"),
        ("operation: hash", "bytes is required"),
        ("operation: hash, bytes: -4", "cannot be read"),
        ("operation: hash, bytes: 4, algorithm: RSA-2048", "cannot hash"),
        ("operation: public-encrypt, bytes: 4, algorithm: ECDSA-P256", "cannot public-encrypt"),
        ("operation: hash, bytes: 4, tims: 2", "Did you mean times"),
    ],
)
def test_a_malformed_description_names_file_and_line(operation, message):
    with pytest.raises(InputError, match=f"a.yaml:4: .*{message}"):
        load_protocol(described("a", "operation: hash, bytes: 1", operation))


def test_random_protocols_follow_their_seed():
    small, large, other = random_protocols(20, 1, 10), random_protocols(20, 1, 300), random_protocols(20, 2, 10)
    names = [
        [[each.name for each in protocol.operations] for protocol in protocols] for protocols in (small, large, other)
    ]
    assert names[0] == names[1] != names[2]


def test_agreement():
    assert agreement([1, 2, 4], [10, 20, 40]).wrongly_ranked_percent == 0
    assert agreement([1, 2, 4], [1, 4, 2]).wrongly_ranked_percent == pytest.approx(100 / 3)
    assert agreement([1, 1], [1, 2]).wrongly_ranked_percent == 50
    assert agreement([1, 2], [1, 3]).ratio_error_percent == pytest.approx(50)
