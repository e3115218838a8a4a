"""No Section shows the outcome of a few people, nor lets it be had by subtraction."""

import io
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tables import from_counts, row

import fairlib
from fairlib.cli import main
from fairlib.study.few import as_shown
from fairlib.topics.dependence import close_up
from fairlib.topics.report import report_files


def payroll():
    rng = np.random.default_rng(0)
    staff = pd.DataFrame({"sex": ["F", "M"] * 90, "job": np.repeat(["Clerk", "Nurse", "Driver"], 60)})
    staff["pay"] = rng.integers(30_000, 60_000, 180)
    alone = pd.DataFrame({"sex": ["M", "X"], "job": ["Chief", "Clerk"], "pay": [387_651, 64_127]})
    return pd.concat([staff, alone], ignore_index=True)


def test_a_report_holds_nobodys_pay_until_the_switch_is_off():
    data = fairlib.load(payroll(), target="pay", protected="sex", within="job", chapters=["rates", "strata"])
    for min_cell, expected in ((5, False), (1, True)):
        files = report_files(data.replace(min_cell=min_cell))
        text = "".join(content.decode() for name, content in files.items() if not name.endswith(".png"))
        assert [amount in text for amount in ("387,651", "387651", "64,127", "64127")] == [expected] * 4


def test_the_total_goes_before_a_main_group_does():
    section = fairlib.sections(fairlib.load(payroll(), target="pay", protected="sex"), "rates")[0]
    assert section.table.set_index("group")["hidden"].to_dict() == {"F": False, "M": False, "X": True}
    assert row(section.table, group="X")["total"] == 1
    assert "Everyone" not in str(section.figure.to_dict())


def test_the_functions_stay_exact():
    assert (
        row(fairlib.group_rates(fairlib.load(payroll(), target="pay", protected="sex")), group="X")["value"] == 64_127
    )


@settings(max_examples=25)
@example([0, 0, 0, 1, 0, 40, 0, 0, 0])  # two large groups that differ by one person
@given(st.lists(st.sampled_from([0, 1, 2, 3, 8, 40]), min_size=9, max_size=9))
def test_no_row_or_column_of_an_intersection_can_be_solved(sizes):
    cells = [(sex, race) for sex in "FMX" for race in "abc"]
    frame = pd.DataFrame(np.repeat([*cells, ("F", "a")], [*sizes, 6], axis=0), columns=["sex", "race"])
    data = fairlib.load(frame.assign(pay=frame.index * 7.5), target="pay", protected=["sex", "race"])
    tables = pd.concat(s.table for s in fairlib.sections(data, "rates") if "reference" not in s.table)
    assert tables.loc[tables["total"] < 5, "value"].isna().all()
    people = as_shown(data).rows.at_hand().positions
    finest = frame.iloc[people].value_counts()
    shown = [
        [set(group.split(" × ")) <= set(cell) for cell in finest.index]
        for group in tables.loc[~tables["hidden"], "group"]
    ]
    for small in np.eye(len(finest))[finest < 5]:
        assert not shown or np.linalg.matrix_rank(np.vstack([shown, small])) > np.linalg.matrix_rank(shown)


def test_no_ratio_is_to_a_hidden_group_and_the_rule_is_named():
    data = fairlib.load(from_counts(a=(50, 100), b=(45, 100), c=(2, 2)), target="y", protected="g")
    (section,) = fairlib.sections(data, "impact")
    assert row(section.table, group="b")["impact_ratio"] == pytest.approx(0.9)
    assert "hidden of 2" in section.shown["Favourable"].tolist()
    assert any("Local Law 144 wants" in note for note in section.notes)


def test_a_small_groups_errors_and_scores_are_hidden(frame):
    frame.loc[:2, "race"] = "Few"
    data = fairlib.load(frame, target="hired", protected="race", prediction="score", threshold=0.5)
    for section in fairlib.sections(data, "model"):
        few = section.table[section.table["group"] == "Few"].select_dtypes("number")
        assert set(few.stack().dropna()) <= {3}, section.title


def test_a_csv_is_the_table_on_screen(audit):
    for chapter in ("rates", "model", "impact"):
        for section in fairlib.sections(audit, chapter):
            exported = pd.read_csv(io.BytesIO(section.csv()))
            assert [name for name in exported if name in section.shown] == [
                name for name in section.shown if name != "95% interval"
            ]
            for name in {"Group", "Evidence"} & set(section.shown):
                assert exported[name].tolist() == section.shown[name].tolist()
    ratios = pd.read_csv(io.BytesIO(fairlib.sections(audit, "impact")[0].csv()))
    exact = row(fairlib.impact_ratios(audit), group="Female")
    assert row(ratios, Group="Female")[
        ["Favourable", "Favourable: out of", "95% interval: to"]
    ].tolist() == pytest.approx(exact[["selected", "total", "high"]].tolist())


@pytest.mark.parametrize("job", ["Chief", None])
@pytest.mark.parametrize("jobs", [["Clerk"], ["Clerk", "Nurse", "Driver"]])
def test_a_pooled_gap_and_the_means_do_not_solve_for_one_salary(jobs, job):
    """Every figure on show is a linear sum of the salaries. The executive's must not be a combination of them."""
    staff = pd.DataFrame({"sex": ["F", "M"] * 36, "job": np.repeat(jobs, 72 // len(jobs))})
    frame = pd.concat([staff, pd.DataFrame({"sex": ["M"], "job": [job]})], ignore_index=True)
    pay = np.random.default_rng(0).normal(50_000, 5000, 73)

    def figures(amounts):
        data = fairlib.load(frame.assign(pay=amounts), target="pay", protected="sex", within="job")
        tables = [section.table for chapter in ("rates", "strata") for section in fairlib.sections(data, chapter)]
        return pd.concat(table["value" if "value" in table else "difference"] for table in tables).dropna().to_numpy()

    cells = frame.fillna("").groupby(["sex", "job"]).ngroup()
    sums = np.array([figures(pay + (cells == cell)) - figures(pay) for cell in range(cells.max() + 1)]).T
    executive = np.eye(sums.shape[1])[cells.iloc[-1]]
    assert np.linalg.matrix_rank(np.vstack([sums, executive]), 1e-6) > np.linalg.matrix_rank(sums, 1e-6)


def test_a_scoring_rates_total_is_known_so_it_leaves_the_few_out():
    (section,) = fairlib.sections(fairlib.load(payroll(), target="pay", protected="sex"), "impact")
    assert section.table.set_index("group")["hidden"].to_dict() == {"F": False, "M": False, "X": True}
    assert section.table["selected"].sum() == 181 // 2


def test_the_gate_quotes_no_hidden_figure(write, capsys):
    path = write(from_counts(a=(50, 100), b=(50, 100), c=(1, 3)).to_csv(index=False))
    assert main(["impact", str(path), "--target", "y", "--protected", "g", "--fail-under", "0.8"]) == 1
    printed = capsys.readouterr().err
    assert "whose figures are hidden" in printed and "0.66" not in printed


def figures_within_job(frame, amounts):
    """Every sum of the amounts that the rates and strata show, by sex and race."""
    data = fairlib.load(frame.assign(pay=amounts), target="pay", protected=["sex", "race"], within="job")
    tables = [section.table for chapter in ("rates", "strata") for section in fairlib.sections(data, chapter)]
    shown = [table["value" if "value" in table else "difference"] for table in tables]
    references = [table["difference"] / (table["ratio"] - 1) for table in tables if "strata" in table]
    return pd.concat([*shown, *references]).dropna().to_numpy()


@pytest.mark.parametrize("seed", range(2))
def test_no_combination_of_a_sparse_reports_figures_gives_a_small_cell(seed):
    rng = np.random.default_rng(seed)
    shares = {"sex": [0.5, 0.47, 0.03], "race": [0.75, 0.25], "job": [0.6, 0.33, 0.07]}
    frame = pd.DataFrame({name: rng.choice(list("abc")[: len(p)], 150, p=p) for name, p in shares.items()})
    pay, cells = rng.normal(50_000, 5000, 150), frame.groupby(list(shares)).ngroup()

    figures = partial(figures_within_job, frame)
    base = figures(pay)
    sums = np.array([figures(pay + (cells == cell)) - base for cell in range(cells.max() + 1)]).T
    for small in np.eye(sums.shape[1])[np.bincount(cells) < 5]:
        assert np.linalg.matrix_rank(np.vstack([sums, small]), 1e-6) > np.linalg.matrix_rank(sums, 1e-6)


def test_a_rate_among_three_is_not_given_by_the_groups_other_rates():
    frame = from_counts(a=(50, 100), b=(3, 33)).assign(p=lambda table: table.index % 3 == 0)
    rates = fairlib.sections(fairlib.load(frame, target="y", protected="g", prediction="p"), "model")[1].table
    assert rates.query("group == 'b' and not hidden")["rate"].tolist() == ["selection_rate", "base_rate"]


def applicants(few="X"):
    """Every group is large, but for one person's."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["F", "M"] * 200, "age": np.repeat(["old", "young"], 200)})
    frame["desk"] = rng.choice(["east", "west"], 400)
    frame["hired"] = (rng.random(400) < np.where((frame["sex"] == "F") & (frame["desk"] == "east"), 0.1, 0.6)) * 1
    frame["score"] = rng.random(400).round(1)
    frame.loc[0, "sex"] = few
    return frame


def with_first(frame, **values):
    frame = frame.copy()
    frame.loc[0, list(values)] = list(values.values())
    return frame


@pytest.mark.parametrize("few", ["X", None])
def test_nothing_in_a_report_changes_with_the_outcome_of_a_group_of_one(few):
    def everything(hired, score):
        frame = with_first(applicants(few), hired=hired, score=score)
        roles = {"target": "hired", "protected": ["sex", "age"], "prediction": "score", "threshold": 0.5}
        data = fairlib.load(frame, within="desk", controls=["desk"], **roles)
        chapters = ("rates", "model", "strata", "adjusted", "impact", "dependence", "subgroups")
        found = [section for chapter in chapters for section in fairlib.sections(data, chapter)]
        return [(s.sentence, s.csv()) for s in found], [finding.sentence for finding in fairlib.main_findings(data)]

    assert everything(0, 0.1) == everything(1, 0.9)


def test_setting_one_person_aside_keeps_the_main_groups_and_the_headcount():
    frame = applicants()
    data = fairlib.load(frame, target="hired", protected=["sex", "age"])
    by_sex, _, by_age, *_ = fairlib.sections(data, "rates")
    assert by_sex.shown["People"].tolist()[-1] == "hidden of 1"
    assert by_age.table["events"].tolist() == frame[1:].groupby("age")["hired"].sum().tolist()
    assert "Counted: 399 of the 400 people read. Left out: 1 where sex is X" in str(by_age.people)
    assert "hidden of 1" in fairlib.sections(data, "impact")[0].shown["Favourable"].tolist()
    assert row(fairlib.group_rates(data), group="old")["total"] == 200
    assert fairlib.sections(data.replace(min_cell=1), "rates")[2].table["total"].tolist() == [200, 200]


def test_with_one_protected_column_no_other_view_gives_a_total():
    def views(hired):
        data = fairlib.load(with_first(applicants(), hired=hired), target="hired", protected="sex", all_columns=True)
        return [close_up(data, "desk", "hired").csv(), fairlib.sections(data, "subgroups")[0].csv()]

    assert views(0) == views(1)


def test_a_large_group_with_two_outcomes_is_worth_a_main_group():
    frame = applicants().astype({"hired": float})
    frame.loc[:19, "sex"], frame.loc[2:19, "hired"] = "X", np.nan
    tables = [s.table for s in fairlib.sections(fairlib.load(frame, target="hired", protected=["sex", "age"]), "rates")]
    assert tables[0]["hidden"].sum() + tables[2]["hidden"].sum() == 2


@pytest.mark.parametrize("gate", [["impact", "--fail-under", "1"], ["gaps", "--fail-over", "base_rate=0"]])
def test_a_gate_quotes_the_figures_that_are_shown(write, capsys, gate):
    def printed(hired):
        path = write(with_first(applicants(), hired=hired).to_csv(index=False))
        assert main([*gate, str(path), "--target", "hired", "--protected", "sex", "--protected", "age"]) == 1
        return [line for line in capsys.readouterr().err.splitlines() if ", at " in line]

    assert printed(0) == printed(1) != []


@pytest.mark.parametrize("unknown", [None, "Prefer not to say"])
@pytest.mark.parametrize("engine", [pd.DataFrame, duckdb.from_df])
def test_a_large_groups_few_of_unknown_sex_are_in_no_figure_and_hide_none(unknown, engine):
    frame = applicants("F")
    frame.loc[[0, *range(380, 400)], "sex"] = unknown

    def tables(hired):
        data = fairlib.load(engine(with_first(frame, hired=hired)), target="hired", protected=["sex", "age"])
        return pd.concat(section.table for section in fairlib.sections(data, "rates"))

    assert tables(0).equals(tables(1))
    assert not tables(0)["hidden"].any()
    assert tables(0).query("group == 'old'")["total"].iloc[0] == 199


def test_a_pooled_gaps_ratio_does_not_solve_for_one_salary():
    sizes = [261, 239, 15, 13, 16, 36, 14, 1]
    cells = [(sex, race, job) for sex in "MF" for race in "ab" for job in "xy"]
    frame = pd.DataFrame(np.repeat(cells, sizes, axis=0), columns=["sex", "race", "job"])
    pay, cell_of = np.random.default_rng(0).normal(50_000, 5000, len(frame)), np.repeat(range(8), sizes)

    figures = partial(figures_within_job, frame)
    base = figures(pay)
    sums = np.array([figures(pay + 100 * (cell_of == cell)) - base for cell in range(8)]).T
    assert np.linalg.matrix_rank(np.vstack([sums, 100 * np.eye(8)[-1]]), 1e-4) > np.linalg.matrix_rank(sums, 1e-4)


def test_a_departments_mean_less_its_jobs_gives_no_directors_pay():
    cells = [(sex, dept, job) for dept, job in (("Ops", "Clerk"), ("Ops", "Driver"), ("IT", "Coder")) for sex in "FM"]
    cells += [("M", "Ops", "Director"), ("M", "IT", "Architect"), ("M", "IT", "Lead")]
    sizes = [10] * 6 + [1, 3, 3]
    frame = pd.DataFrame(np.repeat(cells, sizes, axis=0), columns=["sex", "dept", "job"])
    pay, cell_of = np.random.default_rng(0).normal(50_000, 5000, len(frame)), np.repeat(range(9), sizes)

    def figures(amounts):
        data = fairlib.load(frame.assign(pay=amounts), target="pay", protected="sex", within="job", category="dept")
        by_job, by_dept = (fairlib.sections(data, chapter)[-1].table for chapter in ("strata", "pay"))
        return pd.concat([by_job["value"], by_dept["value"], by_dept["reference_value"]]).dropna().to_numpy()

    base = figures(pay)
    sums = np.array([figures(pay + 100 * (cell_of == cell)) - base for cell in range(9)]).T
    assert np.linalg.matrix_rank(np.vstack([sums, 100 * np.eye(9)[6]]), 1e-4) > np.linalg.matrix_rank(sums, 1e-4)


def test_a_pooled_rate_is_rounded_where_a_stratum_is_hidden():
    frame = applicants("F").assign(job=np.resize(list("abcde"), 400))
    frame.loc[:5, "job"] = "rare"
    data = fairlib.load(frame, target="hired", protected="sex", within="job")
    exact = fairlib.group_gaps(data, within="job")["difference"].item()
    assert fairlib.sections(data, "strata")[0].table["difference"].item() == round(exact, 3) != exact
