"""Do many tunnels scale as the emulated cores would let them?"""

from collections.abc import Iterator

from benchmarks.harness import Bench, Finding, at_least, at_most
from weaklink.report.table import number, percent_change


def scaling(bench: Bench) -> Iterator[Finding]:
    atom_1, atom_4, pentium_1, pentium_4 = bench.rates(
        "cpu: [atom-c2758, pentium4]\ntunnels: [1, 4]\nlink_rate: 10gbit"
    )
    yield at_least("4 parallel tunnels ÷ 1, atom-c2758", atom_4 / atom_1, 3.4)
    yield at_most("4 parallel tunnels ÷ 1, pentium4", pentium_4 / pentium_1, 1.15)
    send, receive, many_send, many_receive = bench.rates(
        "cpu: pi4\nlayout: server\ntunnels: [1, 25]\ndirection: [send, receive]"
    )
    apart = 100 * abs(many_send / send - many_receive / receive)
    yield at_most("a server's 25 clients ÷ 1, pi4: points between sending and receiving", apart, 10)
    one, three = bench.rates(
        "cpu: opteron-2386\nlayout: bond\ntunnels: [1, 3]\nkeying: static\n"
        "cipher: AES-128-CBC\nauth: SHA1\nlink_rate: 10gbit"
    )
    yield at_least("3 bonded tunnels ÷ 1, opteron-2386", three / one, 2)
    yield at_most("the same", three / one, 3)


def many_clients(bench: Bench) -> Iterator[Finding]:
    text = "cpu: gx-412tc\nlayout: server\nrepeats: 2\ntunnels: "
    bench.rows(f"{text}[1, 16, 64]", "--set", "repeats=1", "--set", "seconds=1")  # calibrates
    seconds = {count: bench.timed_run(bench.scenario(f"{text}{count}"))[1] for count in (1, 16, 64)}
    each = {count: (seconds[count] - seconds[1]) / 2 / (count - 1) for count in (16, 64)}
    yield Finding("set-up seconds per client, at 16 and at 64", " and ".join(map(number, each.values())))
    yield at_most("a run with 64 clients ÷ one with 16, in time", seconds[64] / seconds[16], 4)


def udp_queues(bench: Bench) -> Iterator[Finding]:
    short, long = bench.rates("cpu: gx-412tc\ntraffic: udp\ndatagram_bytes: 500\ntxqueuelen: [100, 2000]")
    yield Finding("UDP with txqueuelen 100 against 2,000", percent_change(short / long))


BENCHMARKS = (scaling, many_clients, udp_queues)
