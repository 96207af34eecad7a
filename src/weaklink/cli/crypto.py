from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_run
from weaklink.errors import InputError


def crypto(
    context: typer.Context,
    cpu: Annotated[
        list[str] | None, typer.Option("--cpu", metavar="CPU", help="A profile's name or file. Default: host.")
    ] = None,
    algorithm: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A cipher, digest or signature, like RSA-2048. Repeatable.")
    ] = None,
    size: Annotated[list[str] | None, typer.Option("--bytes", metavar="N", help="A block size. Repeatable.")] = None,
    seconds: Annotated[int, typer.Option(parser=options.whole(1, 60), metavar="N", help="For each figure.")] = 1,
    what_if_aes: Annotated[bool, typer.Option("--what-if-aes", help="Also lend AES instructions to a CPU.")] = False,
    tunnels: Annotated[bool, typer.Option(help="Set the forum rule beside measured tunnels.")] = True,
    backend: options.Backend = options.BackendName.auto,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Time ciphers, digests and signatures with `openssl speed`, on the host or an emulated CPU."""
    from weaklink.inputs import text_as_scenario
    from weaklink.sampling.recording import RunOptions
    from weaklink.scenario import algorithms, values
    from weaklink.scenario.overrides import Overrides
    from weaklink.workflows import crypto as workflow

    known = partial(algorithms.parse_algorithm, known=[*algorithms.PRIMITIVES, *algorithms.SIGNATURES])
    names = options.parsed_lists("--algorithm", algorithm, known)
    sizes = options.parsed_lists("--bytes", size, values.whole_number(16, 2**20, values.BYTE_UNITS))
    chosen = list(dict.fromkeys(names or workflow.ALGORITHMS)), sorted(set(sizes or workflow.SIZES))
    request = workflow.CryptoRequest(*chosen, seconds, what_if_aes, tunnels)
    overrides = Overrides([f"cipher={','.join(request.tunnel_ciphers or ['none'])}"], cpu or ["host"])
    scenario = text_as_scenario("auth: SHA1\nlink_rate: unlimited\nrepeats: 1\n", Path("crypto"), overrides)
    if len({case.cpu for case in scenario.cases}) > 1:
        raise InputError("--cpu takes one CPU here. Run the command once for each.")
    scenario = replace(scenario, description=f"openssl speed on {scenario.cases[0].cpu}", text="")
    run = workflow.crypto(
        scenario,
        request,
        RunOptions("crypto", invocation.command(context), out),
        invocation.labs(context, backend.value),
    )
    print_run(run, json=json)
    raise typer.Exit(run.exit_code)
