"""The stock case: the nearest to a case that a profile's figure stands for. The lab measures what is left."""

from weaklink.scenario.algorithms import works_with_static_key
from weaklink.scenario.case import MODELLED, MODELLED_COMPRESSION, Case, having

MOST_FLOWS = 64  # by then the windows are at their smallest


def stock_case(case: Case, figure: Case) -> Case:
    """What is measured takes its value from `figure`, a case of those that the profile is fitted to."""
    static = figure.keying == "static" and all(map(works_with_static_key, case.ciphers))
    modelled = {name: getattr(case, name) for name in having(MODELLED)}
    return (
        Case(**modelled)
        .but(
            cipher=case.ciphers[0],
            client_ciphers=None,
            compression=MODELLED_COMPRESSION.get(str(case.compression), case.compression),
            traffic="udp" if case.traffic == "udp" else "tcp",
            keying="static" if static else "tls",
            direction=figure.direction,
            # The model counts a bond's acknowledgements, so the lab must not count them again.
            layout="bond" if case.layout == "bond" and case.tunnels > 1 else "parallel",
            # The lab gives many clients small windows, which draw more acknowledgements than real ones would.
            streams=min(MOST_FLOWS, len(case.clients_of(0))) if case.traffic == "tcp" else 1,
        )
        .normalised()
    )
