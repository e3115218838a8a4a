"""Dates in their usual spellings."""

import pandas as pd

_TIME = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)?"
_ZONE = r"(?<=:\d\d)(?:\.\d+)?(?:Z| UTC| ?[+-]\d\d:?\d\d)$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_ISO = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{_TIME}"
_IN_WORDS = rf"(?:\d\d?[ -]{_MONTH}[ ,-]+|{_MONTH} \d\d?,? )(?:\d{{4}}|\d\d){_TIME}"
_IN_DIGITS = rf"(\d\d?)[-/.](\d\d?)[-/.](?:\d{{4}}|\d\d){_TIME}"


def look_like_dates(spellings: pd.Series) -> pd.Series:
    return _local(spellings).str.fullmatch(f"{_ISO}|{_IN_WORDS}|{_IN_DIGITS}")


def day_and_month(spellings: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The first two numbers of each date such as 01/02/2024, in the order written; NaN for other spellings."""
    parts = _local(spellings).str.extract(f"^{_IN_DIGITS}$").astype(float)
    return parts[0], parts[1]


def read_dates(spellings: pd.Series, day_first: bool) -> pd.Series:
    """Parse distinct spellings; what is no date gives NaT. Times stay as the clock showed them."""
    spellings = _with_century(_local(spellings).where(look_like_dates(spellings)))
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


def _with_century(spellings: pd.Series) -> pd.Series:
    """pandas would place a year of two digits by today's date, and so put most births in the future."""
    for first_digit, century in (("[0-3]", "20"), ("[4-9]", "19")):
        short_year = rf"^((?:\d\d?[-/. ]\w+\.?|{_MONTH} \d\d?)[-/., ]+)({first_digit}\d{_TIME})$"
        spellings = spellings.str.replace(short_year, rf"\g<1>{century}\2", regex=True)
    return spellings
