"""Advice to a buyer: which boxes reach a rate."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, model_serializer, model_validator

from weaklink.results.result import Result

WillDo = Literal["surely", "probably", "no"]
VERDICTS: tuple[WillDo, ...] = get_args(WillDo)  # the best first


class Box(BaseModel):
    """One box, run one way. In JSON, its result's columns stand beside the other fields."""

    model_config = ConfigDict(defer_build=True)

    verdict: WillDo
    title: str
    description: str = ""
    found_in: str = ""
    measured: bool
    need_mbit_s: float
    headroom_percent: float | None
    processes: int
    mbit_s_per_client: float | None
    down_mbit_s: float | None = None
    up_mbit_s: float | None = None
    result: Result  # in the harder direction

    @model_validator(mode="before")
    @classmethod
    def _from_flat(cls, stored: Any) -> Any:
        return {"result": stored, **stored} if isinstance(stored, Mapping) else stored

    @model_serializer(mode="wrap")
    def _as_flat(self, usual: Callable[["Box"], dict[str, Any]]) -> dict[str, Any]:
        fields = usual(self)
        columns = fields.pop("result")
        return {**fields, **columns}


class BuyersAdvice(BaseModel):
    model_config = ConfigDict(defer_build=True)

    need_mbit_s: float
    need_down_mbit_s: float | None = None  # these two, where the need was given as down/up
    need_up_mbit_s: float | None = None
    clients: int | None
    cpus: list[Box]  # with one server; by verdict, then the fastest first
    several_processes: list[Box]
