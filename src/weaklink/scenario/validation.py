"""Checks any YAML document against a pydantic model, and words the first error with its line."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import PydanticCustomError

from weaklink.errors import Unreadable, quoted, suggestion
from weaklink.reach import NotThere
from weaklink.scenario.document import Node, normal_key
from weaklink.scenario.marks import check_commas, has_comma_between_digits, unambiguous

_LINES = "lines of the form `name: value`, with a space after the colon"
ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _keys_however_spelt(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        entries: dict[str, Any] = {}
        for key, value in typed.items():
            if (name := normal_key(key) if normal_key(key) in cls.model_fields else key) in entries:
                raise PydanticCustomError("repeated", "{name} is repeated", {"name": name, "key": key})
            entries[name] = value
        return entries


def parsed_by(parse: Callable[[str], Any], then: Callable[[Any, ValidationInfo], Any] | None = None) -> BeforeValidator:
    """For a single value as people type it. Both functions raise ValueError with the cure."""

    def check(typed: object, info: ValidationInfo) -> Any:
        if isinstance(typed, float):  # in a model that code makes
            typed = repr(typed)
        if isinstance(typed, list) and len(typed) > 1 and has_comma_between_digits(typed):
            typed = ",".join(map(str, typed))  # so that the comma is named
        if not isinstance(typed, str):
            raise ValueError(f"{info.field_name} takes a single value here, not a list or a mapping.")
        if not typed:
            raise ValueError(f"{info.field_name} has no value. Give it one, or remove the line.")
        try:
            value = unambiguous(parse, typed.strip("“”‘’"))
            return then(value, info) if then else value
        except ValueError as error:
            hint = " For several values, write a list: [a, b]." if re.search(r", *[A-Za-z]|, \d", typed) else ""
            kind = NotThere if isinstance(error, NotThere) else ValueError
            raise kind(f"{info.field_name} {error}{hint}") from None

    return BeforeValidator(check)


def one_or_many(parse: Callable[[str], Any]) -> BeforeValidator:
    """For a list of what `parse` reads, in which a comma could also be part of a number."""

    def check(typed: object, info: ValidationInfo) -> list[Any]:
        entries = typed if isinstance(typed, list) else [typed]
        try:
            check_commas(parse, entries)
        except ValueError as error:
            raise ValueError(f"{info.field_name} {error}") from None
        return entries

    return BeforeValidator(check)


def distinct_keys(parse: Callable[[str], Any]) -> BeforeValidator:
    """For a mapping whose names have several spellings, of which the last would win in silence."""

    def check(typed: object) -> object:
        seen: dict[object, str] = {}
        for key in typed if isinstance(typed, dict) else ():
            try:
                name = parse(str(key))
            except ValueError:
                continue  # its own validator says why
            if name in seen:
                message = "{name} is given twice, also as {first}"
                raise PydanticCustomError(
                    "twice", message, {"name": quoted(key), "first": quoted(seen[name]), "key": key}
                )
            seen[name] = key
        return typed

    return BeforeValidator(check)


FileModel = TypeVar("FileModel", bound=BaseModel)


def validate(model: type[FileModel], root: Node, context: object = None) -> FileModel:
    try:
        return model.model_validate(root.plain(), context=context)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing; the misspelling is the better message.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    path = [step for step in error["loc"] if step != "[key]"]
    node, name = reduce(Node.child, path, root), next((step for step in reversed(path) if isinstance(step, str)), "")
    match error["type"]:
        case "extra_forbidden":
            node.fail(f"{quoted(name)} is not a key here. {suggestion(normal_key(name), _keys_beside(model, path))}")
        case "repeated":
            node.child(error["ctx"]["key"]).fail(f"{error['msg']}. Keep one; a list is [a, b].")
        case "twice":
            node.child(error["ctx"]["key"]).fail(f"{error['msg']}. Keep one, or give each a series of its own.")
        case "too_long" if has_comma_between_digits([each.value for each in node.items()]):
            node.fail(f"{name} has too many values. A comma parts them: write decimals with a dot.")
        case "missing":
            node.fail(f"{name} is required here. Add it.")
        case "too_short" if not node.value:
            node.fail(f"{name} is an empty list. Give it a value, or remove the line.")
        case "value_error" if isinstance(error["ctx"]["error"], NotThere):
            raise Unreadable(f"{node.place}: {error['ctx']['error']}")
        case "value_error":
            node.fail(error["msg"].removeprefix("Value error, "))
        case "model_type":
            node.fail(f"{quoted(name)} takes {_LINES}." if name else f"this must be {_LINES}.")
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
