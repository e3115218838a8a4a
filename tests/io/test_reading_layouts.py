"""Headers of several rows, covers, totals and notes; and choices that fit a later file."""

import io
import re
import struct

import openpyxl
import pandas as pd
import pytest

import fairlib
from fairlib import InputError, read_table
from fairlib.io import large

NAMES = ["who", "dept", "sex", "pay"]
PEOPLE = [[f"P{i}", ["Sales", "IT", "Legal"][i % 3], "FM"[i % 2], 1000 + 7 * i] for i in range(30)]
PAY = sum(row[3] for row in PEOPLE)
TABLE = [NAMES, *PEOPLE]


def text(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture(params=["text", "workbook", "on disk"])
def load(request, write, tmp_path, monkeypatch):
    monkeypatch.setattr(large, "BLOCK_BYTES", 300)

    def loaded(rows, **choices):
        path = write(saved(book_of(S=rows)) if request.param == "workbook" else text(rows))
        return fairlib.load(tmp_path if request.param == "on disk" else path, target="pay", protected="sex", **choices)

    return loaded


@pytest.mark.parametrize(
    "footer",
    [
        [["Q1 Total", None, None, PAY]],
        [[None, None, "Total", PAY]],
        [["Acme Ltd", None, None, PAY]],
        [[None, None, None, PAY]],
        [["Total", None, None, PAY], ["Average", None, None, 1101.5], ["Notes:"], ["From payroll"], ["Draft"]],
        [["Total", None, None, PAY], ["Min", None, None, 1000], ["Max", None, None, 1203]],
        [["Total", None, "F", 16470], ["Total", None, "M", 16575], ["Total", None, None, PAY]],
        [["Total", None, None, PAY], [], ["Sex", "Count", None, None], ["F", 15, None, None], ["M", 15, None, None]],
        [["Headcount", 30, None, None]],
        [[], ["Confidential"]],
        [["Source: payroll of 30 April"], [None, "checked by", "the office"]],
    ],
)
def test_totals_and_notes_are_left_out_with_a_note(footer, load):
    data = load([*TABLE, *footer])
    assert (data.people, data.source.rows.length) == (30, 30)
    assert data.source.detected.footer_rows == sum(map(bool, footer))
    assert any("Left out the" in note for note in data.notes)


@pytest.mark.parametrize(
    "person",
    [
        ["P99", "Total Rewards", "F", 1500],
        ["P99", "Audit", "Nonbinary", 1500],
        ["Al Mean", None, "M", 1500],
        ["P99", None, None, 9_999],
        ["P99", "IT", "F", PAY],
        ["P99", "Total Rewards", None, 1500],
        ["P99", "All Departments", "Nonbinary", 1500],
        ["Al Mean", None, None, 1500],
        ["Suma", "Audit", "Nonbinary", 1500],
        ["Max", None, None, 1100],
    ],
)
def test_an_unusual_last_person_stays(person, load):
    assert load([*TABLE, person]).people == 31


@pytest.mark.parametrize(
    ("first", "people"), [(["All staff", None, None, PAY], 30), (["Al Mean", None, None, 900], 31)]
)
def test_a_total_may_stand_first(first, people, load):
    assert load([NAMES, first, *PEOPLE]).people == people


@pytest.mark.parametrize("label", ["Subtotal", "Total North", "North total"])
def test_subtotals_are_told_by_their_sums(label, write):
    run = [*PEOPLE, [label, None, None, PAY]]
    table = read_table(write(text([NAMES, *run, NAMES, *run, *run, ["Total", None, None, 3 * PAY]])))
    assert table["pay"].tolist() == [row[3] for row in PEOPLE] * 3


def test_a_department_named_total_is_no_subtotal(write):
    rows = [NAMES, *PEOPLE, ["P98", "Total Rewards", None, 1500], *PEOPLE]
    assert len(read_table(write(text(rows)))) == 61


def test_the_people_are_read_rather_than_their_summary(write):
    summary = [["dept", "pay"], ["Sales", 10945], ["IT", 11015], ["Legal", 11085]]
    assert len(read_table(write(saved(book_of(Pivot=summary, Staff=TABLE))))) == 30
    codes = [["code", "grade"], *([f"J{i}", i % 9] for i in range(200))]
    assert len(read_table(write(saved(book_of(Staff=TABLE, Codes=codes))))) == 30


def test_a_guess_can_be_changed(load):
    assert load([*TABLE, ["Total", None, None, PAY]], footer_rows=0).people == 31
    assert load([NAMES, *PEOPLE], header_rows=3).people == 28


@pytest.mark.parametrize(
    "more", [[[None, "Response", "Response", "Amount"]], [["Name", "Your team", "Your sex", "Your pay"], list("abcd")]]
)
def test_more_header_rows_are_no_people(more, load):
    data = load([NAMES, *more, *PEOPLE])
    assert (data.source.rows.length, data.source.detected.header_rows) == (30, 1 + len(more))


def test_a_question_that_spans_columns_names_each(write):
    head = [["id", "Seen?", None, None, "Sex"], [None, "Red", "Blue", "Green", "Response"]]
    table = read_table(write(text([*head, *([i, "Red", "Blue", None, "FM"[i % 2]] for i in range(9))])))
    assert (list(table), len(table)) == (["id", "Seen?: Red", "Seen?: Blue", "Seen?: Green", "Sex"], 9)


def test_labels_under_codes(write):
    table = read_table(write("GEO,NAME,B01_1E\nGeography,Area,Estimate\nUS01,Ayr,30\nUS02,Bath,45\n"))
    assert table["B01_1E"].tolist() == [30, 45]


def test_a_cover_is_passed_over_but_not_a_small_table(write):
    cover = [["Kind", "Payroll"], ["Owner", "HR"], ["Version", 2], ["State", "Draft"]]
    assert len(read_table(write(saved(book_of(Front=cover, Data=TABLE))))) == 30
    assert len(read_table(write(saved(book_of(Few=TABLE[:4], Data=TABLE))))) == 3


def test_a_sheet_is_read_as_excel_shows_it(write):
    book = book_of(S=[["zip", "fte", "grade"], [2134, 0.45, "1.1"], [10115, 0.07, "1.10"], [501, 1, "1.2"]])
    for code, share, _ in book["S"]["A2:C4"]:
        code.number_format, share.number_format = "00000", "0%"
    book["S"].row_dimensions[3].hidden = True
    table = read_table(write(saved(book)))
    assert table.to_numpy().tolist() == [["02134", 45, "1.1"], ["10115", 7, "1.10"], ["00501", 100, "1.2"]]
    assert "filters out are read too: 1 of 3" in table.attrs["notes"][0]


def test_a_table_away_from_the_corner_keeps_its_row_numbers(write):
    rows = [[], [], *([None, None, *row] for row in [*TABLE, ["Total", None, None, PAY]])]
    table = read_table(write(saved(book_of(S=rows))), header_row=3)
    assert table.to_numpy().tolist() == PEOPLE
    assert "row 34" in table.attrs["notes"][0]


def test_a_workbook_whose_zip_times_disagree(write):
    content = bytearray(saved(book_of(S=TABLE)))
    for header in re.finditer(b"PK\x03\x04", bytes(content)):
        struct.pack_into("<HH", content, header.start() + 10, 1, 33)
    assert len(read_table(write(bytes(content)))) == 30


def test_a_vast_cell_gets_its_cause(write):
    with pytest.raises(InputError, match="Row 3 has a cell of more than 131,072 characters"):
        read_table(write(f"a,b\n1,x\n2,{'y' * 140_000}\n3,z\n"))


def settings_of(path, **choices):
    stored = fairlib.load(path, target="pay", protected="sex", **choices).settings_toml()
    return fairlib.Settings.from_toml(stored.encode())


@pytest.mark.parametrize(
    ("ending", "people"),
    [([], 30), ([["Firm", "Q2", "Both", 1200]], 30), ([["Total", None, None, PAY], ["Notes:"]], 30), ([PEOPLE[0]], 31)],
)
def test_a_saved_footer_means_that_footer(ending, people, write):
    settings = settings_of(write(text([*TABLE, ["Firm", "Q1", "Both", 1100]])), footer_rows=1)
    assert fairlib.load(write(text([*TABLE, *ending])), settings=settings).people == people


def test_a_saved_choice_keeps_its_result_and_yields_to_a_new_one(write):
    path = write(text([["Staff"], *TABLE]))
    settings = settings_of(path, header_row=2, footer_rows=2)
    assert fairlib.load(path, settings=settings).people == 28
    assert fairlib.load(path, settings=settings, footer_rows=3).people == 27
    assert fairlib.load(write(text(TABLE[:-1])), settings=settings).people == 29


def test_a_saved_sheet_means_the_one_with_these_columns(write):
    settings = settings_of(write(saved(book_of(Q1=TABLE))), sheet="Q1")
    other = [["a", "b"], [1, 2], [3, 4]]
    for later in (saved(book_of(Q1=other, Q2=TABLE[:-1])), text(TABLE[:-1])):
        assert fairlib.load(write(later), settings=settings).people == 29
    assert fairlib.load(pd.DataFrame(PEOPLE, columns=NAMES), settings=settings).people == 30
    with pytest.raises(InputError, match="“Q2”, “Q3” have its columns"):
        fairlib.load(write(saved(book_of(Q2=TABLE, Q3=TABLE))), settings=settings)
