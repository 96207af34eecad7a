"""Checks a YAML document against a pydantic model, and words the first error with its line."""

from typing import TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from weaklink.errors import quoted, suggestion
from weaklink.scenario.document import Node


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], root: Node) -> Model:
    root.mapping("This file")
    try:
        return model.model_validate(root.plain())
    except ValidationError as failure:
        # A misspelt key also makes the right one missing; the misspelling is the better message.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    node, path = root, [step for step in error["loc"] if step != "[key]"]
    for step in path:
        if isinstance(node.value, dict) and step in node.value:
            node = node.value[str(step)]
        elif isinstance(node.value, list) and isinstance(step, int):
            node = node.value[step]
    name = next((step for step in reversed(path) if isinstance(step, str)), "")
    if error["type"] == "extra_forbidden":
        node.fail(f"{quoted(name)} is not a key here. {suggestion(name, _keys_beside(model, path))}")
    if error["type"] == "missing":
        node.fail(f"{name} is required here. Add it.")
    if error["type"] == "value_error":
        node.fail(error["msg"].removeprefix("Value error, "))
    if error["type"] == "model_type":
        node.fail(f"{quoted(name)} takes lines of the form `name: value`.")
    typed = f", not {quoted(node.value)}" if isinstance(node.value, str) else ""
    node.fail(f"{quoted(name)}: {error['msg'].split(', unable')[0].replace('Input should', 'this should')}{typed}.")


def _keys_beside(model: type[BaseModel], path: list[int | str]) -> list[str]:
    for step in path[:-1]:
        if isinstance(step, str) and step in model.model_fields:
            model = _model_within(model.model_fields[step].annotation) or model
    return list(model.model_fields)


def _model_within(annotation: object) -> type[BaseModel] | None:
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_within, get_args(annotation))), None)
