"""The stated limits of size. docs/input.md lists them for users."""

from fairlib.errors import InputError

SMALL_GROUP = 30  # a rate among fewer people is shown, but sets no headline
MAX_BYTES = 2_000_000_000  # of a table read into memory, after decompression
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 30_000_000
MAX_RECORD_BYTES = 500_000_000  # of JSON or ARFF
MAX_CELLS = 250_000_000
MAX_COLUMNS = 2_000
MAX_GROUPS = 5_000
MAX_PEOPLE = 10**11
ENGINE_BYTES = 500_000_000  # larger files on disk are counted by DuckDB
USE_ENGINE = "Unpack it, or save it as Parquet, and open it with `fairlib app FILE`, which leaves large files on disk."


def check_limit(found: float, limit: int, unit: str, remedy: str) -> None:
    if found > limit:
        raise InputError(f"This is past the limit of {limit:,} {unit}. {remedy}")


def check_width(columns: int) -> None:
    check_limit(columns, MAX_COLUMNS, "columns", f"The table has {columns:,}; keep the ones you need.")
