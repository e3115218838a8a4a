import csv
import hashlib
import io
import re

import pandas as pd
import plotly.graph_objects as go
import pytest
from tables import applicants, from_counts, hostile

import fairlib
from fairlib.io.writing import csv_bytes, write_files
from fairlib.render import words
from fairlib.topics import QUESTIONS as CHAPTERS
from fairlib.topics import report as bundle


@pytest.fixture(scope="module")
def everything():
    columns = {"within": "job_family", "by": "job_family", "controls": ["job_family", "years_experience"]}
    return fairlib.load_example("hiring", **columns, other_models={"years_experience": 5}, lam=0.2)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_every_section_is_a_valid_figure_and_reads_as_words(everything, chapter):
    for section in fairlib.sections(everything, chapter):
        assert not re.search(r"\bnan\b|p_adjusted|p_value|base_rate|selection_rate", section._repr_html_())
        if section.figure is not None:
            assert go.Figure(section.figure.to_dict()).data  # built again, this time with validation


def test_the_hiring_findings_are_the_planted_ones():
    findings = fairlib.main_findings(fairlib.load_example("hiring"))
    assert [finding.chapter for finding in findings] == ["rates", "impact", "proxies", "subgroups", "rates"]
    assert "career_break" in findings[2].heading
    assert "race = Black and job_family = Sales" in findings[3].heading


def test_what_could_have_been_missed_is_not_claimed_of_combined_groups():
    frame = from_counts(a=(40, 80), b=(40, 80)).assign(h=["c", "d"] * 80)
    finding = fairlib.main_findings(fairlib.load(frame, target="y", protected=["g", "h"]))[0]
    assert "taking each column alone, among groups of 30 or more" in finding.sentence


def test_no_evidence_says_what_could_have_been_missed():
    finding = fairlib.main_findings(fairlib.load(from_counts(a=(20, 40), b=(20, 40)), target="y", protected="g"))[0]
    assert finding.heading == "No clear gap"
    assert "up to 20.9 points could have been missed" in finding.sentence  # Newcombe: √2 × 14.8


def test_a_report_is_self_contained_holds_no_rows_and_reruns(write, tmp_path):
    frame = applicants(300)[["sex", "job", "hired"]].assign(email=[f"secret{i}@example.org" for i in range(300)])
    path = write(frame.to_csv(index=False))
    data = fairlib.load(path, target="hired", protected="sex", filters={"job": {"drop": "Nurse"}}, title="Q1", lam=0.1)
    page = fairlib.write_report(data, tmp_path / "one").read_text("utf-8")
    assert hashlib.sha256(path.read_bytes()).hexdigest() in page
    assert page.index("Main findings") < page.index("Fair training") < page.index('id="methods"')
    assert not re.search(r"<script|https?://", page)
    fairlib.write_report(fairlib.load(path, settings=tmp_path / "one/settings.toml"), tmp_path / "two")
    for file in (tmp_path / "one").iterdir():
        assert b"secret" not in file.read_bytes()
        assert file.read_bytes() == (tmp_path / "two" / file.name).read_bytes()


def test_users_text_stays_text():
    data = fairlib.load(hostile(), target="hired", protected="<b>sex</b>", title="<i>T</i>", notes="<script>")
    files = bundle.report_files(data)
    page = files["report.html"].decode()
    assert "&gt;50K" in page and not re.search("<img src=x|<b>sex|<i>T|<script", page)
    assert all(re.fullmatch(r"[a-z0-9-]+\.[a-z]+", name) for name in files)
    for name, content in files.items():
        if name.endswith(".csv"):
            assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(content.decode())) for cell in row)
    assert "<img" not in str(fairlib.sections(data, "rates")[0].figure.to_dict())


def test_csv_defuses_formulas_and_keeps_numbers_and_accents():
    table = pd.DataFrame({"=a": ["=1+1", "@x", "-2+3", "-2", "é"], "b": [-1.5] * 5})
    assert csv_bytes(table).decode().split() == [
        "\ufeff'=a,b", "'=1+1,-1.5", "'@x,-1.5", "'-2+3,-1.5", "-2,-1.5", "é,-1.5",
    ]  # fmt: skip


def test_writing_replaces_only_its_own_files(tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    write_files(tmp_path, {"a.csv": b"1", "old.csv": b"1", "edited.csv": b"1"})
    (tmp_path / "edited.csv").write_text("edited")
    write_files(tmp_path, {"a.csv": b"2"})
    with pytest.raises(fairlib.InputError, match="your own “mine"):
        write_files(tmp_path, {"a.csv": b"3", "mine.csv": b"3"})
    assert {p.name: p.read_text() for p in tmp_path.glob("*.csv")} == {
        "mine.csv": "mine",
        "edited.csv": "edited",
        "a.csv": "2",
    }


def test_a_failed_run_leaves_no_half_report(frame, tmp_path):
    data = fairlib.load(frame.head(30), target="hired", protected="sex", lam=0.1, chapters=["training"])
    with pytest.raises(fairlib.InputError, match="at least 50"):
        fairlib.write_report(data, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_rounding_never_crosses_a_line():
    assert [words.ratio(0.7996), words.percent(0.9996), words.percent(0.0004), words.p_value(0.04996)] == [
        "0.7996", "99.96%", "0.040%", "0.04996",
    ]  # fmt: skip


def test_a_gap_that_only_the_correction_makes_unclear_is_still_told():
    frame = from_counts(a=(50, 100), b=(33, 99), c=(49, 98), d=(48, 97), e=(48, 96))
    sentence = fairlib.sections(fairlib.load(frame, target="y", protected="g"), "rates")[0].sentence
    assert sentence.startswith("No gap is clear") and "is b (33 of 99)" in sentence


def test_notes_on_spellings_quote_no_name_address_or_ignored_value(frame, write, tmp_path):
    people = frame.head(200)[["sex", "hired"]].assign(
        name=["Ann Lee", "ANN LEE", *(f"Person {i}" for i in range(198))],
        email=["a.lee@x.test", "A.Lee@x.test"] * 100,
        manager=["Bo Lee", "BO LEE"] * 100,
    )
    data = fairlib.load(
        write(people.to_csv(index=False)), target="hired", protected="sex", ignore="manager", chapters="impact"
    )
    page = re.sub(r"base64,[^\"]*", "", fairlib.write_report(data, tmp_path / "out").read_text("utf-8"))
    assert "lee" not in page.lower()


def test_rare_events_keep_enough_digits():
    shares = (0.0012, 0.0003, 0.006, 0, 0.99996, 1)
    assert [words.percent(share) for share in shares] == ["0.12%", "0.030%", "0.6%", "0.0%", "99.996%", "100.0%"]
