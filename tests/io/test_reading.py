"""Files as people save them."""

import gzip
import io
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from fairlib import InputError, read_table

ROWS = [
    ["sex", "town", "pay", "hired"],
    ["F", "Málaga", 1200.5, "yes"],
    ["M", "Köln", 980.25, "no"],
    ["F", "Köln", 1500.0, "no"],
    ["M", "Málaga", -20.75, "yes"],
    ["F", "Besançon", 31000.0, "yes"],
    ["M", "Köln", 7.5, "yes"],
]
CLEAN = pd.DataFrame(ROWS[1:], columns=ROWS[0])
TEXT = "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def xlsx(**sheets):
    book, buffer = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def xls(rows):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            sheet.write(r, c, value)
    book.save(buffer)
    return buffer.getvalue()


def column(*cells, separator=";"):
    return f"g{separator}x\n" + "".join(f"{'ab'[i % 2]}{separator}{cell}\n" for i, cell in enumerate(cells))


FORMS = {
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "semicolons and decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "sep= line": "sep=;\n" + TEXT.replace(",", ";"),
    "titles": "Hiring, 2024\nExported on Monday\n\n" + TEXT,
    "padded titles": "Hiring 2024,,,\n,,,\n" + TEXT,
    "empty rows": TEXT.replace("no\n", "no\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "spaces": TEXT.replace(",", " , "),
    "quotes": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "repeated header": TEXT.replace("F,Bes", "sex,town,pay,hired\nF,Bes"),
    "another case": TEXT.replace("M,Köln,7", "M,KÖLN,7"),
    "decomposed accents": TEXT.replace("M,Köln,7", "M,Ko\u0308ln,7"),
    **{encoding: TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "gzip": gzip.compress(TEXT.encode()),
    "parquet": CLEAN.to_parquet(),
    "xlsx under a title": xlsx(Notes=[["Read me"]], Data=[["Hiring 2024"], [], *ROWS]),
    "xls": xls(ROWS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form, write):
    pd.testing.assert_frame_equal(read_table(write(FORMS[form])), CLEAN)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.50", "20", "3,000,000"], [1234.5, 20, 3e6]),
        (["1.234,50", "20", "0,5"], [1234.5, 20, 0.5]),
        (["1 234,5", "1\u00a0000", "2"], [1234.5, 1000, 2]),
        (["$1,200.00", "($30.50)", "-$4.00"], [1200, -30.5, -4]),
        (["12,5 €", "7 €"], [12.5, 7]),
        (["45%", "7.5%"], [45, 7.5]),
        (["1", "?", "n/a", "#N/A", "2"], [1, np.nan, np.nan, np.nan, 2]),
        (["1"] * 5000 + ["2.6"], [1] * 5000 + [2.6]),
        (["NA", "None", "EU", "null"], ["NA", "None", "EU", "null"]),
        (["F", "F", "T"], ["F", "F", "T"]),
        (["10115"] * 5000 + ["02134"], ["10115"] * 5000 + ["02134"]),
        (["12345678901234567", "12345678901234568"], ["12345678901234567", "12345678901234568"]),
    ],
)
def test_values_keep_their_meaning(cells, expected, write):
    assert read_table(write(column(*cells)))["x"].tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"]
)
def test_dates(spelling, write):
    days = [datetime(2024, 2, 1), datetime(2023, 12, 31)]
    assert read_table(write(column(*(day.strftime(spelling) for day in days))))["x"].tolist() == days


@pytest.mark.parametrize(
    ("content", "message", "first", "rows"),
    [
        (column("52.000", "48.000"), "Row 2 of the column “x” holds “52.000”", 52, 2),
        (column("01/02/2024", "03/04/2024"), "day or the month", datetime(2024, 2, 1), 2),
        (column(*range(30), "ask HR", 5), "Row 32 of the column “x” holds “ask HR”", 0, 32),
        (column(*range(9)) + "a\n", "Row 11 has 1 field", 0, 9),
    ],
)
def test_what_is_ambiguous_is_named_and_its_remedy_works(content, message, first, rows, write):
    with pytest.raises(InputError, match=message) as refusal:
        read_table(write(content))
    table = read_table(write(content), **next(iter(refusal.value.remedies.values())))
    assert (table["x"].iloc[0], len(table)) == (first, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace("980.25", "980,25"), "Row 3 has 5 fields"),
        (TEXT.replace("M,Köln,980", 'M,"Köln,980'), "Row 3 has a quotation mark"),
        (column("$5", "€6", "$7"), "another unit"),
        (column("1.5", "2.5", "3,5"), "Row 4"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        (gzip.compress(TEXT.encode())[:-9], "cut short"),
        (xlsx(Data=ROWS)[:-40], "not a workbook"),
        (b"PAR1 nonsense PAR1", "damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
    ],
)
def test_what_is_broken_is_named(content, message, write):
    with pytest.raises(InputError, match=message):
        read_table(write(content))


def test_no_header_and_repeated_names(write):
    table = read_table(write(TEXT.partition("\n")[2]))
    assert (list(table), len(table)) == ([f"Column {n}" for n in (1, 2, 3, 4)], 6)
    assert list(read_table(write(TEXT.replace("town", "sex")))) == ["sex", "sex (2)", "pay", "hired"]


def test_merged_spellings_are_reported(write):
    assert "“KÖLN” count as “Köln”" in read_table(write(FORMS["another case"])).attrs["notes"][0]


def test_an_accent_far_into_a_file_decides_its_encoding(write):
    content = (column(*["Paris"] * 400_000) + "a;Besançon\nb;Málaga\n").encode("cp1252")
    assert read_table(write(content))["x"].tail(2).tolist() == ["Besançon", "Málaga"]


def test_options_override_detection(write):
    assert len(read_table(write(xlsx(First=ROWS, Second=ROWS[:3])), sheet="second")) == 2
    assert read_table(write(column("Łódź", "Gdańsk").encode("cp1250")), encoding="cp1250")["x"][0] == "Łódź"
    assert read_table(write(column("-99", "5")), missing="-99")["x"].isna().tolist() == [True, False]
    assert list(read_table(write("a,b\nc,d\n1,2\n"), header_row=2)) == ["c", "d"]


@pytest.mark.parametrize("style", ["%d/%m/%y", "%m-%d-%y %H:%M", "%d.%m.%y", "%d-%b-%y", "%d %B %y", "%b %d, %y"])
def test_a_year_of_two_digits_is_from_1940_to_2039(style, write):
    days = pd.to_datetime(["1940-01-13", "1965-05-20", "1999-12-31", "2000-02-01", "2039-07-14"])
    table = read_table(write("day;y\n" + "".join(f"{day:{style}};1\n" for day in days)))
    assert table["day"].tolist() == days.tolist()


@pytest.mark.parametrize(
    "content",
    ['sex,pay,q\nF,"52,300","1,2"\nM,"48,150",3\nM,"61,700",1\n', "sex;pay;q\nF;52.300;1.2\nM;48.150;3\nM;61.700;1\n"],
)
def test_a_list_or_version_does_not_turn_pay_into_decimals(content, write):
    with pytest.raises(InputError, match="decimal or a thousands mark"):
        read_table(write(content))


def test_a_text_cell_among_a_sheets_numbers_follows_the_chosen_mark(write):
    path = write(xlsx(Data=[["sex", "pay"], ["F", "52.300"], ["F", 48150.25], ["M", 61700], ["M", -0.5]]), "t.xlsx")
    assert read_table(path, decimal=",")["pay"].tolist() == [52_300, 48_150.25, 61_700, -0.5]
    with pytest.raises(InputError, match=r"Row 2 .*52\.300"):
        read_table(path)


@pytest.mark.parametrize("word", ["Gesamtergebnis", "All", "Overall", "Totalt", "Total général", "総計"])
def test_a_totals_row_is_told_in_other_words(word, write):
    assert read_table(write(f"group,n\na,10\nb,20\nc,30\n{word},60\n"))["n"].tolist() == [10, 20, 30]


def test_subtotals_and_a_footnote_are_left_out_with_a_note(write):
    people = [["Sales", "F", 10], ["Sales", "M", 20], ["IT", "F", 30], ["IT", "M", 40]]
    rows = [["dept", "sex", "pay"], *people[:2], ["Sales Total", None, 30], *people[2:], ["IT Total", None, 70]]
    for last, options, note in (
        (["Grand Total", None, 100], {"footer_rows": 1}, "2 rows of subtotals, from row 4"),
        (["Confidential - for internal use"], {}, "note on row 8"),
    ):
        table = read_table(write(xlsx(Data=[*rows, last]), "t.xlsx"), **options)
        assert table.to_numpy().tolist() == people
        assert note in " ".join(table.attrs["notes"])


@pytest.mark.parametrize(
    ("first", "rest", "is_header"),
    [
        ("Kön,Hired", "F,Hired\nM,Not hired\n", True),
        ("Name,Approved", "Ann,Approved\nBo,Denied\n", True),
        ("name,2021,2022", "Ann,3,4\nBo,5,6\n", True),
        ("Nonbinary,Asian,yes,33", "F,White,yes,40\nM,Black,no,50\n", False),
        ("ID,F,yes,33", "ID,M,no,40\nTX,F,yes,51\n", False),
        ("ID,F,yes,33", "WA,M,no,40\nTX,F,yes,51\n", False),
    ],
)
def test_a_header_may_share_a_word_with_its_column(first, rest, is_header, write):
    assert len(read_table(write(f"{first}\n{rest * 10}"))) == 20 + (not is_header)


def test_a_person_with_only_a_name_is_no_footnote(write):
    assert len(read_table(write("who,sex,y\nAnn Lee,F,1\nBo Li,M,0\nCy Wu,M,1\nMaria de la Cruz,,\n"))) == 4
