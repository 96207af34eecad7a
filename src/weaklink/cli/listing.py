from weaklink.cli import options
from weaklink.cli.output import print_json, print_table


def list_shipped(json: options.Json = False) -> None:
    """List the shipped scenarios and CPU profiles."""
    from weaklink.cpu.load import load_cpu
    from weaklink.resources import shipped
    from weaklink.results.table import Table
    from weaklink.scenario.load import load_scenario

    scenarios = [
        {"name": scenario.name, "cases": len(scenario.cases), "description": scenario.description}
        for scenario in (load_scenario(str(path)) for path in shipped("scenarios").values())
    ]
    cpus = [
        {"name": cpu.name, "cores": cpu.cores, "aes": "aes" in cpu.instructions, "description": cpu.file.description}
        for cpu in map(load_cpu, shipped("cpu_profiles"))
    ]
    if json:
        print_json({"scenarios": scenarios, "cpus": cpus})
        return
    print_table(Table(["scenario", "cases", "question"], [list(map(str, entry.values())) for entry in scenarios]))
    print()
    rows = [
        [str(cpu["name"]), str(cpu["cores"]), "yes" if cpu["aes"] else "no", str(cpu["description"])] for cpu in cpus
    ]
    print_table(
        Table(
            ["cpu", "cores", "AES instructions", "hardware"], [*rows, ["host", "", "", "This machine, with no limit"]]
        )
    )
