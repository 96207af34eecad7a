from pathlib import Path
from typing import Annotated

import typer

from weaklink.cli import options
from weaklink.cli.output import print_json
from weaklink.streams import write_data


def import_config(
    config: Annotated[Path, typer.Argument(help="An OpenVPN config, or OpenWrt's or NetworkManager's form of one.")],
    cpu: options.Cpus = None,
    instance: options.Instance = None,
    json: options.Json = False,
) -> None:
    """Print the scenario that an OpenVPN config amounts to."""
    from weaklink.configs.offload import IF_NONE_IS_PUSHED
    from weaklink.configs.reading import load_config
    from weaklink.inputs import config_as_scenario
    from weaklink.scenario.overrides import Overrides

    imported = load_config(config, instance)
    scenario = config_as_scenario(imported, config, Overrides(cpus=cpu or ["host"]))
    if json:
        blockers = list(map(vars, imported.offload_blockers))
        facts = {name: getattr(imported, name) for name in ("side", "settings", "notes", "ignored")}
        conditions = [IF_NONE_IS_PUSHED] if imported.effect.pulls and not blockers else []
        dco = {"usable": not blockers, "blockers": blockers, "conditions": conditions}
        print_json(facts | {"scenario": scenario.text, "dco": dco})
    else:
        write_data(scenario.text)
