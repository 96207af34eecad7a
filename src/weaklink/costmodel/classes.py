"""A class model, after Genge and Haller: one cubic for each class of operation, whatever the algorithm."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import Field

from weaklink.costmodel.curve import Curve
from weaklink.errors import InputError, quoted, suggestion
from weaklink.resources import shipped
from weaklink.scenario.document import load_document
from weaklink.scenario.validation import Strict, validate

PAPER = "genge-haller-2009"
MODEL_FILE = "model.yaml"
ENCRYPT, DECRYPT, HASH = "symmetric_encrypt", "symmetric_decrypt", "hash"
PUBLIC, PRIVATE = "asymmetric_encrypt", "asymmetric_decrypt"
CLASSES = (ENCRYPT, DECRYPT, HASH, PUBLIC, PRIVATE)
Size = Annotated[int, Field(ge=1)]


class _Cubic(Strict):
    """a4·x³ + a3·x² + a2·x + a1, with the paper's names."""

    a4: float
    a3: float
    a2: float
    a1: float


class _Classes(Strict):
    symmetric_encrypt: _Cubic
    symmetric_decrypt: _Cubic
    hash: _Cubic
    asymmetric_encrypt: _Cubic
    asymmetric_decrypt: _Cubic


class _ModelFile(Strict):
    description: str = ""
    credit: str = ""
    unit: str = "ms"
    sizes: tuple[Size, Size]
    classes: _Classes


@dataclass(frozen=True)
class ClassModel:
    name: str
    curves: Mapping[str, Curve]
    sizes: tuple[int, int]  # the smallest and the largest that were fitted, in bytes
    unit: str
    description: str = ""
    credit: str = ""

    def document(self) -> dict[str, object]:
        classes = {
            name: dict(zip(("a4", "a3", "a2", "a1"), reversed(curve.coefficients), strict=True))
            for name, curve in self.curves.items()
        }
        facts = {"description": self.description, "credit": self.credit, "unit": self.unit, "sizes": list(self.sizes)}
        return {name: value for name, value in facts.items() if value} | {"classes": classes}

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.document(), sort_keys=False, default_flow_style=None, allow_unicode=True, width=140)


def find_model(name: str) -> Path | None:
    """A shipped model, a model file, or the folder of a run of `model fit`."""
    candidates = (shipped("models").get(name.lower()), Path(name), Path(name, MODEL_FILE), Path(f"{name}.yaml"))
    return next((path for path in candidates if path and len(name) < 250 and path.is_file()), None)


def load_model(name: str) -> ClassModel:
    if not (path := find_model(name)):
        raise InputError(f"There is no model, file or fitted run {quoted(name)}. {suggestion(name, shipped('models'))}")
    file = validate(_ModelFile, load_document(path))
    curves = {kind: Curve((each.a1, each.a2, each.a3, each.a4)) for kind, each in file.classes}
    return ClassModel(name, curves, file.sizes, file.unit, file.description, file.credit)
