"""Estimates, as a table."""

from collections.abc import Sequence

from weaklink.cpu.kernel_vpns import KernelEstimate
from weaklink.cpu.ranges import RANGES
from weaklink.report.table import Table, number, span
from weaklink.results.estimates import Estimates
from weaklink.results.result import Result
from weaklink.scenario.case import shown

_TITLES = {"openvpn-dco": "with DCO", "wireguard": "WireGuard"}
KERNEL_HINT = "Kernel offload (DCO) and WireGuard are often several times as fast."


def estimate_json(found: Estimates) -> dict[str, object]:
    return {
        "kind": "estimate",
        "scenario": {"name": found.name},
        "cpu_titles": found.cpu_titles,
        "for_the_lab": found.for_the_lab,
        "cases": [row.columns() for row in found.rows],
        "kernel_vpns": list(map(vars, found.kernel_vpns)),
    }


def estimate_table(estimates: Estimates) -> Table:
    kernel = estimates.kernel_vpns
    axes = [axis for axis in estimates.axes if axis != "cpu"] or ["cipher"]
    by_vpn = {vpn: {each.cpu: each for each in kernel if each.vpn == vpn} for vpn in _TITLES}
    rows = [
        [
            *(
                row.case.cpu,
                estimates.cpu_titles.get(row.case.cpu, row.case.cpu),
                *(shown(row.settings[axis]) for axis in axes),
            ),
            *(number(row.mbit_s) or row.status, span(row.hardware_mbit_s_low, row.hardware_mbit_s_high)),
            *(row.bottleneck or "", row.evidence or ""),
            *(cell for found in by_vpn.values() for cell in _kernel_cells(found.get(row.case.cpu))),
            "" if row.mbit_s else row.note or "",
        ]
        for row in (estimates.rows if estimates.axes != ["cpu"] else sorted(estimates.rows, key=_fastest_first))
    ]
    kernel_headers = [header for title in _TITLES.values() for header in (title, "real box")]
    headers = ["cpu", "box", *axes, "Mbit/s", "real box", "limit", "evidence", *kernel_headers, "note"]
    title = "Estimates from the CPU profiles. Nothing was measured."
    return Table(headers, rows, title, _notes(estimates.rows, kernel)).without_empty_columns()


def _fastest_first(row: Result) -> float:
    return -row.rate


def _kernel_cells(found: KernelEstimate | None) -> tuple[str, str]:
    if not found:
        return "", ""
    full = found.hardware_mbit_s_low == found.mbit_s
    return number(found.mbit_s), "fills the link" if full else span(
        found.hardware_mbit_s_low, found.hardware_mbit_s_high
    ) or "untested"


def _notes(rows: Sequence[Result], kernel: Sequence[KernelEstimate]) -> list[str]:
    found = {row.evidence for row in rows}
    held = [f"{each.share_in_words} for {level}" for level, each in RANGES.items() if level in found and each.reports]
    held += [f"{RANGES['wireguard'].share_in_words} for WireGuard"] * any(each.tested for each in kernel)
    notes = [f"Real reports inside the range: {', '.join(held)}. See `weaklink validate --blind`."] * bool(held)
    if kernel:
        return [
            *notes,
            "Kernel VPNs use every core, and are held to the link's rate. They follow from wg-bench's results.",
        ]
    return [*notes, f"{KERNEL_HINT} For those, add --vpn openvpn-dco,wireguard."]
