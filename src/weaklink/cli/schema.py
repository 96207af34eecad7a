from weaklink.cli.output import print_json


def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from weaklink.scenario.schema import scenario_schema

    print_json(scenario_schema())
