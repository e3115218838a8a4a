"""Filter limits and band edges as people type them: 50,000, $50000, 40+ or 40,55."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.numbers import read_numbers
from fairlib.table.columns import Profile, write_number

_BETWEEN_EDGES = re.compile(r",?[\s;]+|,(?=\D)|(?<=\D),|,$")
_WITH_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}(,\d{3})+(\.\d+)?\D*")
_WITH_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_THREE_DIGITS = re.compile(r"\d{3}")


def read_limit(profile: Profile, written: float | str) -> float:
    """One number or date, for this column."""
    if not isinstance(written, str):
        return profile.read_number(written)
    if profile.holds == "date":
        return profile.read_number(written.strip())
    readings = read_numbers(pa.array([written.strip()]))
    unit = readings.units[0]
    if not readings.numeric[0] or unit.isalpha():  # a word may be a multiplier, as in 50 k
        return profile.read_number(written)
    with_point, with_comma = (float(readings.numbers[mark][0]) for mark in ".,")
    is_plain_decimal = _inside(profile, with_point) and not _inside(profile, with_comma)
    if readings.ambiguous[0] and not ("." in written and is_plain_decimal):
        could_be_decimal = not profile.whole and _inside(profile, with_comma) and not _inside(profile, with_point)
        if "." in written or could_be_decimal:
            raise _ambiguous(profile, written, [with_point], [with_comma])
    number = with_comma if np.isnan(with_point) else with_point
    if unit.endswith("%") and not profile.whole and np.all(np.abs(profile.values) <= 1):
        raise _ambiguous(profile, written, [number / 100], [number])
    return profile.read_number(number)


def read_edges(profile: Profile, written: Sequence[float | str]) -> list[float]:
    """Where bands start. A text may hold several, with spaces, semicolons or commas between."""
    edges = []
    for entry in written:
        if not isinstance(entry, str):
            edges.append(read_limit(profile, entry))
        elif profile.holds == "date":
            edges += [read_limit(profile, date) for date in re.findall(r"[^\s,;]+(?: \d\d:[\d:]+)?", entry)]
        else:
            parts = [part for word in _BETWEEN_EDGES.split(entry) if word for part in _at_commas(profile, word)]
            if any(re.match(r"0\d\d", part) for part in parts):
                raise InputError(
                    f"In {quoted(entry)}, it is unclear where one band of {quoted(profile.name)} ends and the next "
                    "starts. Leave out the thousands marks, as in 30000 50000."
                )
            edges += [_edge(profile, part) for part in parts]
    return edges


def _edge(profile: Profile, written: str) -> float:
    text = written.removesuffix("+")
    is_decimal = re.fullmatch(r"-?\d+\.\d+", text) and not _may_mark_thousands(profile, text)
    return read_limit(profile, float(text) if is_decimal else text or written)


def _may_mark_thousands(profile: Profile, decimal: str) -> bool:
    """A saved edge such as 2.125 must open again on a later table. It never ends in a zero, as 50.000 does."""
    if decimal.endswith("0"):
        return True
    fits_as_decimal = not profile.whole and _inside(profile, float(decimal))
    return _inside(profile, float(decimal.replace(".", ""))) and not fits_as_decimal


def _at_commas(profile: Profile, word: str) -> list[str]:
    """A comma parts two edges or marks thousands. The column's own range tells which, or else the user must."""
    parts = word.split(",")
    if len(parts) == 1:
        return parts
    if _WITH_THOUSANDS.fullmatch(word):
        if not word[0].isdecimal() or any(part.startswith("0") for part in parts):
            return [word]
        whole, several = _edge(profile, word.replace(",", "")), [_edge(profile, part) for part in parts]
        if np.all(profile.values < whole):
            return parts if _inside(profile, *several) or not _nearer(profile, whole, max(several)) else [word]
        if several == sorted(set(several)) and _inside(profile, *several):
            raise _ambiguous(profile, word, [whole], several)
        return [word]
    several = [_edge(profile, part) for part in parts]
    rising = several == sorted(several)
    if _WITH_DECIMAL_COMMA.fullmatch(word) and not profile.whole and not (rising and _inside(profile, *several)):
        decimal = float(word.replace(",", "."))
        if _inside(profile, decimal):
            raise _ambiguous(profile, word, [decimal], several)
    if not rising and not _inside(profile, *several) and any(map(_THREE_DIGITS.fullmatch, parts[1:])):
        raise InputError(
            f"In {quoted(word)}, a comma may mark thousands or the next band of {quoted(profile.name)}. "
            "Leave out the thousands marks, as in 30000 50000."
        )
    return parts


def _inside(profile: Profile, *numbers: float) -> bool:
    return len(profile.values) > 0 and profile.values[0] <= min(numbers) and max(numbers) <= profile.values[-1]


def _nearer(profile: Profile, large: float, small: float) -> bool:
    """Whether the column's highest value is nearer in scale to the large number."""
    return len(profile.values) > 0 and float(profile.values[-1]) > np.sqrt(large * small)


def _ambiguous(profile: Profile, written: str, *meanings: list[float]) -> InputError:
    spelled = [quoted(" ".join(write_number(number, "number") for number in numbers)) for numbers in meanings]
    mark = "percent sign" if "%" in written else "comma" if "," in written else "point"
    return InputError(
        f"The {mark} in {quoted(written)} can be read in two ways for {quoted(profile.name)}. "
        f"Write {' or '.join(spelled)}."
    )
