"""A comma or a dot in a number means one thing in Berlin and another in Boston. Where both fit, weaklink asks."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from weaklink.errors import quoted

Parsed = TypeVar("Parsed")
Parse = Callable[[str], object]
_GROUPED = r"(?<![\d.,])[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?![\d])"
_GROUPED_BY_COMMAS = re.compile(_GROUPED.format(mark=","))
_GROUPED_BY_DOTS = re.compile(_GROUPED.format(mark="."))
_TELEPHONE_LINES = {"1.536", "1.544", "2.048", "6.312", "8.448", "34.368", "44.736"}  # T1, E1 and their kin
_LONGEST_NUMBER = 60  # letters, with its unit


class AfterBareComma(str):
    """An entry of a list that follows the one before it with a comma and no space."""


def unambiguous(parse: Callable[[str], Parsed], typed: str) -> Parsed:
    """Parses what a person typed. The ValueError names a comma or a dot that is to blame."""
    try:
        value = parse(typed)
    except ValueError:
        if readings := _comma_readings(parse, typed):
            raise ValueError(f"{quoted(typed)} has a comma, which weaklink does not read. Write {readings}.") from None
        if whole := _without_thousands_dots(parse, typed):
            raise ValueError(f"{quoted(typed)} seems to have a dot that marks thousands. Write {whole}.") from None
        raise
    if _may_mark_thousands(typed) and (whole := _without_thousands_dots(parse, typed)):
        raise ValueError(
            f"{quoted(typed)} has a dot that may mark thousands or decimals. Write {whole} or {_as_decimals(typed)}."
        )
    if re.fullmatch(r"[1-9]\d{0,2}\.000", typed):  # too large for thousands, but nobody writes 1 so
        raise ValueError(f"{quoted(typed)} has a dot that marks thousands, and is then too large. Write it plainly.")
    return value


def _may_mark_thousands(typed: str) -> bool:
    """Nobody ends three decimals with a zero, and only a few real lines have three decimals in Mbit/s."""
    rates = re.findall(r"(\d+\.\d{3}) *m(?:b|/|$)", typed, re.IGNORECASE)
    return bool(re.search(r"\.\d\d0(?!\d)", typed) or set(rates) - _TELEPHONE_LINES)


def _as_decimals(typed: str) -> str:
    return re.sub(r"(\.\d{3})(?!\d)", r"\g<1>0", _plainly(typed))


def split_list(typed: str) -> list[str]:
    """Returns the entries of `a,b`, as it is typed on the command line."""
    first, *others = typed.split(",")
    return [first.strip(), *(part.strip() if part[:1].isspace() else AfterBareComma(part.strip()) for part in others)]


def check_commas(parse: Parse, entries: Sequence[object]) -> None:
    """Raises ValueError where some of a list's entries could also be one number with commas in it."""
    for run in _runs_of_digits(entries):
        if readings := _comma_readings(parse, typed := ",".join(run)):
            raise ValueError(
                f"{quoted(typed)} has a comma that may be part of a number. For one value, write {readings}; "
                "for a list, put a space after the comma, and in a shell quote it all."
            )


def has_comma_between_digits(entries: Sequence[object]) -> bool:
    return bool(_runs_of_digits(entries))


def _runs_of_digits(entries: Sequence[object]) -> list[list[str]]:
    """Returns the entries that only bare commas between digits keep apart."""
    runs: list[list[str]] = []
    for entry in entries:
        text = entry if isinstance(entry, str) else ""
        if runs and isinstance(entry, AfterBareComma) and text[:1].isdigit() and runs[-1][-1][-1:].isdigit():
            runs[-1].append(text)
        else:
            runs.append([text])
    return [run for run in runs if len(run) > 1]


def _comma_readings(parse: Parse, typed: str) -> str:
    """Returns in words the numbers that it could stand for, or nothing."""
    if not re.search(r"\d,\d", typed) or len(typed) > _LONGEST_NUMBER:
        return ""
    readings = [_GROUPED_BY_COMMAS.sub(lambda found: found[0].replace(",", ""), typed)]
    if not re.search(r",0+$", typed):  # 1400,0 is a list
        readings.append(_GROUPED_BY_DOTS.sub(lambda found: found[0].replace(".", ""), typed).replace(",", "."))
    return " or ".join(_plainly(each) for each in readings if _is_number(parse, each))


def _plainly(reading: str) -> str:
    """Without the zeros that would make its dot look like a mark of thousands."""
    return re.sub(r"\.\d+", lambda decimals: decimals[0].rstrip("0").rstrip("."), reading)


def _without_thousands_dots(parse: Parse, typed: str) -> str:
    whole = _GROUPED_BY_DOTS.sub(lambda found: found[0].replace(".", ""), typed[:_LONGEST_NUMBER])
    return whole if len(whole) < len(typed) <= _LONGEST_NUMBER and _is_number(parse, whole) else ""


def _is_number(parse: Parse, typed: str) -> bool:
    try:
        return not isinstance(parse(typed), str)
    except ValueError:
        return False
