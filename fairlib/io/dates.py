"""Dates in their usual spellings."""

from datetime import date

import numpy as np
import pandas as pd

from fairlib.table.labels import name_words

LAST_YEAR = 2039  # that two digits can stand for
_BIRTH = {"birth", "born", "dob", "birthdate", "birthday", "dateofbirth", "geburtsdatum", "naissance", "nacimiento"}
_DATE = {
    "date",
    "datum",
    "fecha",
    "dob",
    "birthdate",
    "birthday",
    "dateofbirth",
    "geburtsdatum",
    "hiredate",
    "startdate",
}
_NOT_A_DATE = {"to", "days", "since", "id", "key", "code", "pay", "salary", "amount", "balance", "income"}
_EXCEL_DAY_ZERO = pd.Timestamp("1899-12-30")
_FIRST_SERIAL, _LAST_SERIAL = 3654, 73050  # 1910 to 2099, which leaves out years and the likes of 202401
_TIME = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?"
_ZONE = r"(?<=:\d\d)(?:\.\d+)?(?:Z| UTC| ?[+-]\d\d:?\d\d)$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_ISO = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}"
_IN_WORDS = rf"(?:\d\d?[ -]{_MONTH}[ ,-]+|{_MONTH} \d\d?,? )(?:\d{{4}}|\d\d){_TIME}"
_IN_DIGITS = rf"(\d\d?)[-/.](\d\d?)[-/.](?:\d{{4}}|\d\d){_TIME}"


def look_like_dates(spellings: pd.Series) -> pd.Series:
    return _local(spellings).str.fullmatch(f"{_ISO}|{_IN_WORDS}|{_IN_DIGITS}")


def last_year_in(column: str) -> int:
    """Nobody is born in the future."""
    return date.today().year if _BIRTH.intersection(name_words(column)) else LAST_YEAR


def are_serials(column: str, numbers: np.ndarray) -> bool:
    """Whether a column is named as a date, unlike "earnings to date", and its numbers can be Excel's count of days."""
    words = name_words(column)
    other_words = set() if words[-2:] == ["pay", "date"] else _NOT_A_DATE.intersection(words)
    named = bool(_DATE.intersection(words[:1] + words[-1:])) and not other_words
    return named and bool(((numbers >= _FIRST_SERIAL) & (numbers <= _LAST_SERIAL)).all())


def read_serials(numbers: np.ndarray) -> pd.Series:
    days = pd.Series(np.floor(numbers)).where((numbers >= 0) & (numbers <= _LAST_SERIAL))
    return (_EXCEL_DAY_ZERO + pd.to_timedelta(days, unit="D")).astype("datetime64[us]")


def day_and_month(spellings: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The first two numbers of each date such as 01/02/2024, in the order written; NaN for other spellings."""
    parts = _local(spellings).str.extract(f"^{_IN_DIGITS}$").astype(float)
    return parts[0], parts[1]


def read_dates(spellings: pd.Series, day_first: bool, last_year: int = LAST_YEAR) -> pd.Series:
    """Parse distinct spellings; what is no date gives NaT. Times stay as the clock showed them."""
    spellings = _with_century(_local(spellings).where(look_like_dates(spellings)), last_year)
    in_digits = spellings[spellings.str.fullmatch(_IN_DIGITS)]
    first, second = day_and_month(in_digits)
    dates = pd.to_datetime(spellings.drop(in_digits.index), format="ISO8601", errors="coerce").reindex(spellings.index)
    dates = dates.astype("datetime64[us]")
    in_words = spellings[dates.isna()].drop(in_digits.index).dropna()
    in_order = in_digits[(second if day_first else first) <= 12]  # pandas would swap the others without a word
    for part, swap in ((in_words, False), (in_order, day_first)):
        dates[part.index] = pd.to_datetime(part, format="mixed", dayfirst=swap, errors="coerce").astype(
            "datetime64[us]"
        )
    return dates


def _local(spellings: pd.Series) -> pd.Series:
    return spellings.str.replace(_ZONE, "", regex=True)


def _with_century(spellings: pd.Series, last_year: int) -> pd.Series:
    """pandas would place a year of two digits by today's date, and so put most births in the future."""
    this_century = "|".join(f"{year % 100:02}" for year in range(2000, last_year + 1))
    for years, century in ((this_century, "20"), (r"\d\d", "19")):
        short_year = rf"^((?:\d\d?[-/. ]\w+\.?|{_MONTH} \d\d?)[-/., ]+)((?:{years}){_TIME})$"
        spellings = spellings.str.replace(short_year, rf"\g<1>{century}\2", regex=True)
    return spellings
