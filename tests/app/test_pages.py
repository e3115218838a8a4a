"""The pages, without a browser."""

import html
import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest
from tables import ROOT, applicants, awkward

import fairlib
from fairlib import Settings
from fairlib.topics.training import trained
from fairlib.ui.decisions import decisions_file
from fairlib.ui.frame import PAGES
from fairlib.ui.next_step import page_after

SCRIPTS = {key: script for key, (script, _) in PAGES.items()}
TOPIC_PAGES = [key for key in PAGES if key not in ("home", "report")]


class Visitor:
    def __init__(self):
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=60).run()

    @property
    def space(self):
        return self.app.session_state["workspace"]

    @property
    def text(self):
        assert not self.app.exception, self.app.exception[0].stack_trace
        parts = [element.proto.body for element in self.app.main.get("html")] + [note.value for note in self.app.info]
        return html.unescape(" ".join(parts))

    def upload(self, content, position=0):
        content = content if isinstance(content, str) else content.to_csv(index=False)
        self.app.file_uploader[position].set_value(("table.csv", content.encode(), "text/csv")).run()
        return self

    def visit(self, key):
        self.app.switch_page(SCRIPTS[key]).run()
        return self

    def widget(self, kind, label):
        return next(widget for widget in getattr(self.app, kind) if widget.label == label)

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value).run()
        return self


@pytest.fixture
def visitor():
    return Visitor()


def test_every_script_is_in_the_menu():
    assert {f"pages/{path.name}" for path in (ROOT / "pages").glob("*.py")} == set(SCRIPTS.values()) - {"app.py"}


def test_a_page_with_no_table_says_how_to_start(visitor):
    for key in list(PAGES)[1:]:
        assert "No table is open yet" in visitor.visit(key).text


@pytest.mark.parametrize("title", ["Hiring (synthetic)", "Adult census income", "Berkeley admissions"])
def test_an_example_gives_findings_in_one_click_and_every_page_works(visitor, title):
    visitor.widget("button", title).click().run()
    assert "The main gap" in visitor.text
    for key in PAGES:
        assert 'class="error"' not in visitor.visit(key).text


# Why a page has no result for an awkward table. Every other page must have one.
NO_RESULT = {
    "one row": {"strata": "no two groups", "training": "at least 50 people"},
    "two rows": {"strata": "Choose a column", "proxies": "no other columns", "training": "No column is left"},
    "one group": {"strata": "no two groups", "training": "fewer than two groups"},
    "no known group": {"adjusted": "unknown “g”", "strata": "no two groups", "training": "fewer than two groups"},
    "constant target": {"training": "5 people with each outcome"},
    "no positives": {"training": "5 people with each outcome"},
    "blank columns": {"adjusted": "“job” is blank for everyone", "strata": "blank or unknown in every row"},
    "no features": {"strata": "Choose a column", "proxies": "no other columns", "training": "No column is left"},
    "constant pay": {"training": "A cutoff makes it one"},
    "pay with infinities": {"training": "A cutoff makes it one"},
}


def assert_result_or_reason(text, reason, page):
    assert not re.search(r"\b(nan|inf)\b", text), page
    if reason:
        assert reason in text, page
    else:
        assert re.search('class="(lead|answer)"', text) and 'class="error"' not in text, page


@pytest.mark.parametrize("name", awkward())
def test_an_awkward_table_gives_a_result_or_the_reason_for_none_on_every_page(visitor, name):
    visitor.upload(awkward()[name]).set("selectbox", "Target", "y").set("multiselect", "Protected columns", ["g"])
    reasons = {"model": "Choose the column", "pay": None if "pay" in name else "needs pay as the target"}
    reasons |= NO_RESULT.get(name, {})
    for key in TOPIC_PAGES:
        visitor.visit(key)
        if key == "strata":
            assert "Choose what may rightly" in visitor.set("segmented_control", "Show", "Explain the gap").text
            offered = [column for column in ("job", "skill") if column in visitor.space.data.columns]
            if offered:
                visitor.set("multiselect", "Hold these fixed", offered)
                assert_result_or_reason(visitor.text, reasons.get("adjusted"), "adjusted")
            visitor.set("segmented_control", "Show", "Within each job or department")
            if offered:
                visitor.set("selectbox", "Compare within", offered[0])
        assert_result_or_reason(visitor.text, reasons.get(key), key)
    visitor.visit("report").widget("button", "Download the report (HTML)").click().run()
    assert 'class="error"' not in visitor.text
    assert "Group rates" in visitor.space.report["report.html"].decode()


def test_choices_hold_across_pages_and_a_failed_upload(visitor):
    visitor.upload(applicants()).set("multiselect", "Protected columns", ["job"])
    assert "by job" in visitor.visit("impact").text
    assert "Row 3 has 3 fields" in visitor.visit("home").upload("a,b\n1,2\n1,2,3\n" + "1,2\n" * 9).text
    assert "by job" in visitor.visit("rates").text


def test_a_remedy_needs_no_second_upload(visitor):
    visitor.upload("sex;salary\n" + "F;52.000\nM;48.000\n" * 5)
    visitor.app.button(key="doubt 0 1").click().run()
    assert "52,000" in visitor.visit("rates").text


def test_a_changed_file_of_the_same_name_gives_new_results(visitor):
    frame = applicants(60_000)[["sex", "hired"]]
    women = (frame["sex"] == "Female").sum()
    assert f"of {women:,}" in visitor.upload(frame).text
    frame.loc[frame.index[frame["sex"] == "Male"][20_000], "sex"] = "Female"
    assert f"of {women + 1:,}" in visitor.upload(frame).text


def test_a_changed_choice_drops_the_old_model_and_report(visitor):
    assert "gap by sex" in visitor.upload(applicants(400)[["sex", "job", "skill", "hired"]]).visit("training").text
    assert visitor.space.settings.lam is None
    visitor.widget("button", "Put this λ in the report").click().run()
    visitor.visit("report").widget("button", "Download the report (HTML)").click().run()
    assert any(name.startswith("training") for name in visitor.space.report)
    visitor.visit("home").set("multiselect", "Protected columns", ["job"])
    assert visitor.visit("report").space.report is None
    text = visitor.visit("training").text
    assert "Nurse from" in text and "Female from" not in text


def test_a_gap_limit_and_a_typed_lambda_set_the_slider(visitor):
    visitor.upload(applicants(4000)).visit("training")
    assert "λ = 0.0123 " in visitor.set("number_input", "Any other λ", 0.0123).text
    assert "(λ = 0)" not in visitor.set("number_input", "Most accurate with a gap under", 8.0).text
    assert "the search went on to 100" in visitor.set("number_input", "Most accurate with a gap under", 0.0).text


def test_every_view_of_training_works_and_the_decisions_keep_the_cells_as_written(visitor):
    frame = applicants(400)[["sex", "skill", "hired"]].assign(grade=["1.10", "2.50"] * 200)
    before = visitor.upload(frame).space.settings
    visitor.visit("training")
    for view in ("Who gains", "Other gaps", "What it leans on", "Your own loop", "Decisions and model"):
        visitor.app.button_group[0].set_value(view).run()
        assert 'class="error"' not in visitor.text
    space = visitor.space
    assert space.settings == before
    lines = decisions_file(trained(space.data), space.opener, space.data).decode("utf-8-sig").splitlines()
    assert [line.rsplit(",", 2)[0] for line in lines] == frame.to_csv(index=False).splitlines()


def test_one_click_leaves_a_proxy_out_of_training(visitor):
    visitor.upload(applicants().drop(columns=["race", "score"])).visit("proxies").app.toggle[0].set_value(True).run()
    assert "club" not in visitor.visit("training").widget("multiselect", "Features").value


def test_saved_settings_apply_or_are_refused_whole(visitor):
    visitor.upload(applicants()).upload(Settings(target="pay", protected=["age"]).to_toml(), position=1)
    assert "mean of pay" in visitor.text
    assert "no column “gone”" in visitor.upload(Settings(target="gone", protected=["sex"]).to_toml(), position=1).text
    assert visitor.space.settings.target == "pay"


def test_a_typed_lambda_and_gap_show_on_their_widgets_and_outlast_a_change_of_seed(visitor):
    visitor.upload(applicants()).visit("training").set("number_input", "Most accurate with a gap under", 20.0)
    assert visitor.widget("number_input", "Most accurate with a gap under").value == 20
    for lam in (50.0, 0.00123):
        assert f"λ = {lam:g} " in visitor.set("number_input", "Any other λ", lam).text
        assert visitor.widget("select_slider", "λ: the weight on fairness").value == lam
    assert "λ = 0.00123 " in visitor.set("number_input", "Seed", 1).text


def test_a_later_file_keeps_the_choices_that_fit_and_a_wrong_one_loses_none(visitor):
    first = applicants()
    visitor.upload(first).space.choose(
        protected=["age"], bands={"age": [40]}, adverse=True, filters={"job": {"drop": "Nurse"}}, within="club",
        kinds={"skill": "number"},
    )  # fmt: skip
    visitor.upload("a,b\n1,x\n2,y\n")
    visitor.upload(first[first["job"] != "Nurse"].drop(columns="club").assign(skill="high"))
    kept = visitor.space.settings
    assert (kept.protected, kept.bands, kept.adverse, kept.kinds) == (("age",), {"age": (40,)}, True, {})
    assert kept.filters["job"].drop == ("Nurse",)
    assert "This table has no “club”" in visitor.text and "Main findings" in visitor.app.subheader[0].value


def test_the_bands_shown_are_those_used_with_a_count_column(visitor):
    frame = applicants()[["age", "hired"]]
    visitor.upload(frame.assign(freq=(70 - frame["age"]) ** 2))
    shown = visitor.widget("text_input", "Bands start at").value
    assert visitor.space.settings.count == "freq"
    assert tuple(map(float, shown.split())) == visitor.space.data.groups["age"].edges


def test_merging_a_merged_group_takes_its_members_along(visitor):
    visitor.upload(applicants()).set("multiselect", "Protected columns", ["race"])
    for group, name in (("Asian", "Black"), ("Black", "Minority")):
        visitor.set("multiselect", "Merge these groups", [group]).set("text_input", "Under the name", name)
        visitor.widget("button", "Merge").click().run()
    assert visitor.space.data.groups["race"].labels == ("Minority", "White")


def test_a_pay_target_lets_go_of_an_earlier_prediction(visitor):
    visitor.upload(applicants()).set("selectbox", "Prediction or score", "score").set("selectbox", "Target", "pay")
    assert "The mean of pay is" in visitor.text


def test_a_look_at_an_example_or_a_smaller_table_loses_no_choice(visitor):
    frame = applicants(300)
    visitor.upload(frame).space.choose(protected=["race", "age"], filters={"job": {"drop": "Nurse"}})
    visitor.widget("button", "Hiring (synthetic)").click().run()
    visitor.upload(frame[["race", "hired"]]).upload(frame)
    assert (visitor.space.settings.protected, list(visitor.space.settings.filters)) == (("race", "age"), ["job"])


def test_a_second_upload_keeps_the_words_for_blank_and_the_reference(visitor):
    frame = applicants(600)[["sex", "pay"]]
    frame.loc[:49, "pay"] = -999
    visitor.upload(frame).set("multiselect", "Words that mean blank", ["-999"])
    later = frame.drop(frame.index[frame["sex"] == "Male"][50:250])
    assert "against males" in visitor.upload(later).visit("rates").text
    assert visitor.space.data.people == len(later) - 50


def test_settings_in_the_main_uploader_are_settings_and_a_letter_replaces_nothing(visitor):
    visitor.upload(applicants(300)).upload(Settings(target="pay", protected=["race"]).to_toml())
    assert "That was a settings file" in visitor.text
    visitor.upload("Dear colleague,\n\nPlease find the table attached, as promised.\n\nKind regards\n")
    assert (visitor.space.data.people, visitor.space.settings.target) == (300, "pay")


def test_places_a_ratio_and_ones_own_score_set_the_slider_and_the_scores_can_be_audited(visitor):
    visitor.upload(applicants(5000).drop(columns="race")).set("selectbox", "Prediction or score", "score")
    assert "aims to select 20%" in visitor.visit("training").set("selectbox", "How many are selected", "20%").text
    visitor.set("selectbox", "How many are selected", "Automatic").set("toggle", "Start from my own prediction", True)
    visitor.set("number_input", "Or with a ratio of at least", 0.85)
    sweep = trained(visitor.space.data)
    assert sweep.table["impact_ratio"].iloc[sweep.position] >= 0.85 > sweep.table["impact_ratio"].iloc[0]
    visitor.set("segmented_control", "Show", "Decisions and model").widget("button", "Audit these scores").click().run()
    assert fairlib.impact_ratios(visitor.space.data)["impact_ratio"].min() > 0.8
    assert set(fairlib.sections(visitor.space.data, "compare")[1].table["model"]) == {"score"}
    visitor.space.go_back()
    assert visitor.space.settings.prediction == "score"


def test_one_click_gives_a_number_its_cutoff(visitor):
    frame = applicants(400)[["sex", "job", "pay"]]
    visitor.upload(frame).visit("training").app.main.button[0].click().run()
    assert visitor.space.settings.cutoff == frame["pay"].median() and "gap by sex" in visitor.text


def test_one_click_takes_an_offered_weight_and_a_count_takes_its_place(visitor):
    visitor.widget("button", "Adult census income").click().run()
    visitor.widget("button", "Use `fnlwgt` as the weight").click().run()
    assert "Weighted by “fnlwgt”" in visitor.text
    assert "Choose it as the weight instead" in visitor.set("selectbox", "Count column", "fnlwgt").text
    assert visitor.space.settings.weight is None
    assert "is taken as a count of people" in visitor.set("multiselect", "Not survey weights", ["fnlwgt"]).text


@pytest.mark.parametrize(
    ("example", "skipped"),
    [("hiring", {"pay"}), ("payroll", {"impact", "model", "training"}), ("berkeley", {"pay", "model"})],
)
def test_the_next_steps_pass_every_page_that_applies(example, skipped):
    data, path = fairlib.load_example(example), ["home"]
    while path[-1] != "report":
        path.append(page_after(path[-1], data))
    assert set(PAGES) - set(path) == skipped


def test_a_bad_limit_or_header_row_is_refused_at_its_control_and_the_results_stay(visitor):
    frame = applicants(300)[["sex", "pay", "hired"]]
    visitor.upload(frame).set("multiselect", "Filter rows by", ["pay"]).set("text_input", "From", "$50,000")
    for kind, label, value in (("text_input", "From", "plenty"), ("number_input", "Header row", 9999)):
        visitor.set(kind, label, value)
        panel = next(panel for panel in visitor.app.expander if label in [box.label for box in getattr(panel, kind)])
        assert any('class="error"' in element.proto.body for element in panel.get("html"))
        assert visitor.space.data.people == (frame["pay"] >= 50_000).sum()


def test_an_exact_threshold_steps_by_a_hundredth_of_a_probability_and_does_not_drift(visitor):
    frame = applicants(300)[["sex", "hired"]].assign(score=[place / 300 for place in range(300)])
    visitor.upload(frame).set("selectbox", "Prediction or score", "score").set("number_input", "Exactly", 0.56)
    visitor.widget("number_input", "Exactly").increment().run()
    assert visitor.space.settings.threshold == 0.57


def with_the_gap_in_the_second_column(visitor):
    frame = applicants()[["sex", "skill", "hired"]]
    visitor.upload(
        frame.assign(
            age_group=["young", "old"] * (len(frame) // 2), score=frame["skill"] + (frame["sex"] == frame["sex"][0])
        )
    )
    choices = {"protected": ["age_group", "sex"], "across": "age_group", "prediction": "score", "threshold": 0.5}
    visitor.space.choose(target="hired", **choices)
    return visitor.space.settings


def test_pages_open_on_the_main_finding_and_looking_changes_nothing(visitor):
    settings = with_the_gap_in_the_second_column(visitor)
    for key in ("model", "training"):
        assert "by sex" in visitor.visit(key).text
        assert visitor.space.settings == settings
    assert "gap by age_group" in visitor.set("selectbox", "Groups", "age_group").text


def test_the_model_that_goes_in_the_report_is_the_one_that_was_seen(visitor):
    with_the_gap_in_the_second_column(visitor)
    shown = visitor.visit("training").widget("select_slider", "λ: the weight on fairness").value
    visitor.widget("button", "Put this λ in the report").click().run()
    assert (visitor.space.settings.across, visitor.space.settings.lam) == ("sex", shown)


def test_the_fixes_that_go_in_the_report_are_those_that_were_seen(visitor):
    with_the_gap_in_the_second_column(visitor)
    visitor.visit("training").space.choose(compare_fixes=True)  # as its toggle does
    visitor.app.run()
    assert (visitor.space.settings.across, visitor.space.settings.compare_fixes) == ("sex", True)


def test_an_offer_can_be_dismissed(visitor):
    frame = applicants()
    visitor.upload(frame.assign(employee_id=[f"E{row // 4:05}" for row in range(len(frame))]))
    settings = visitor.space.settings
    assert "repeats" in visitor.text
    visitor.widget("button", "Dismiss").click().run()
    assert "repeats" not in visitor.text
    assert visitor.space.settings == settings


def test_good_or_bad_is_asked_again_for_another_outcome_and_old_words_are_pointed_out(visitor):
    table = pd.DataFrame({"sex": ["F", "M"] * 60, "outcome": ["served", "struck", "excused"] * 40})
    visitor.upload(table).set("multiselect", "Positive value", ["served"])
    visitor.widget("button", "Good for them").click().run()
    assert "good or bad for a person" not in visitor.text
    visitor.set("multiselect", "Positive value", ["served", "struck"]).set("multiselect", "Positive value", ["struck"])
    assert "good or bad for a person when outcome is struck" in visitor.text
    visitor.space.choose(audit_date="2026-03-31")
    assert "the audit's date “2026-03-31”" in visitor.upload(table[:90]).text


def test_good_or_bad_for_a_higher_number_is_no_answer_for_one_of_its_values(visitor):
    visitor.upload(pd.DataFrame({"sex": ["F", "M"] * 60, "outcome": [1, 2, 3] * 40}))
    visitor.widget("button", "Good for them").click().run()
    assert "good or bad for a person when outcome is 1" in visitor.set("multiselect", "Positive value", ["1"]).text
