"""The JSON Schema of scenario files, for editors. It offers the canonical spellings only."""

from typing import Any

from weaklink.resources import shipped
from weaklink.scenario.case import SETTINGS
from weaklink.scenario.settings import CASE_LISTS, OPTIONS


def scenario_schema() -> dict[str, Any]:
    axes = {}
    for name, setting in SETTINGS.items():
        one = dict(setting.schema)
        if name.endswith("cpu"):
            one["examples"] = [*one["examples"], *shipped("cpu_profiles")]
        axes[name] = {"description": setting.help, "anyOf": [one, {"type": "array", "minItems": 1, "items": one}]}
    references = {name: {"$ref": f"#/definitions/{name}"} for name in axes}
    entry = {"type": "object", "additionalProperties": False, "properties": references}
    options = {name: {"description": setting.help, **setting.schema} for name, setting in OPTIONS.items()}
    entries = {"extra_cases": entry | {"properties": references | {"config": options["config"]}}, "exclude": entry}
    lists_sites = {"required": ["extra_cases"], "properties": {"extra_cases": {"contains": {"required": ["config"]}}}}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "weaklink scenario",
        "type": "object",
        "anyOf": [{"required": ["cpu"]}, lists_sites],
        "additionalProperties": False,
        "properties": references
        | options
        | {name: {"description": help, "type": "array", "items": entries[name]} for name, help in CASE_LISTS.items()},
        "definitions": axes,
    }
