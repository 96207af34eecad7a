"""The stock case: the nearest to a case that a profile's figure stands for. The lab measures what is left."""

from weaklink.scenario.algorithms import works_with_static_key
from weaklink.scenario.case import MODELLED, MODELLED_COMPRESSION, Case, having


def stock_case(case: Case, figure: Case) -> Case:
    """What is measured takes its value from `figure`, a case of those that the profile is fitted to."""
    static = figure.keying == "static" and all(map(works_with_static_key, case.ciphers))
    modelled = {name: getattr(case, name) for name in having(MODELLED)}
    stock = (
        Case(**modelled)
        .but(
            cipher=case.ciphers[0],
            client_ciphers=None,
            compression=MODELLED_COMPRESSION.get(str(case.compression), case.compression),
            traffic="udp" if case.traffic == "udp" else "tcp",
            keying="static" if static else "tls",
            direction=figure.direction,
            streams=case.streams if case.has_many_streams else 1,
        )
        .normalised()
    )
    if case.layout != "server":
        return stock
    # Waking each client's process costs a server here far more than OpenVPN's own care of it. No real one pays that.
    if case.clients_each > 1:
        stock = stock.but(layout="server", keying="tls", tunnels=case.clients_each)
        stock = stock.but(client_ciphers=case.client_ciphers, auth=case.auth).normalised()
    return stock.but(direction=case.direction)
