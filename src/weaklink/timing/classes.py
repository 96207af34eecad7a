"""The classes of operation, and how a model of them is fitted and found."""

from collections.abc import Sequence
from pathlib import Path

from numpy import polyfit

from weaklink.files import find_file
from weaklink.resources import shipped
from weaklink.results.class_model import ClassModel, Cubic
from weaklink.scenario.document import load_document
from weaklink.scenario.validation import validate

PAPER = "genge-haller-2009"
MODELS = Path(__file__).with_name("models")
MODEL_FILE = "model.yaml"
ENCRYPT, DECRYPT, HASH = "symmetric_encrypt", "symmetric_decrypt", "hash"
PUBLIC, PRIVATE = "asymmetric_encrypt", "asymmetric_decrypt"
CLASSES = (ENCRYPT, DECRYPT, HASH, PUBLIC, PRIVATE)


def fit_cubic(sizes: Sequence[float], costs: Sequence[float]) -> dict[str, float]:
    """Least squares on relative errors. On absolute ones, small messages would count for nothing."""
    return dict(zip(Cubic.model_fields, polyfit(sizes, costs, 3, w=[1 / cost for cost in costs]).tolist(), strict=True))


def load_model(name: str) -> ClassModel:
    """A shipped model, a model file, or the folder of a run of `model fit`."""
    known, own = shipped(MODELS), (Path(name), Path(name, MODEL_FILE), Path(f"{name}.yaml"))
    return validate(
        ClassModel, load_document(find_file("model, file or fitted run", name, known, known.get(name.lower()), *own))
    )
