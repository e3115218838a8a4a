import re

import pytest
from tables import from_counts

import fairlib
from fairlib.render.cards import card_html
from fairlib.render.glance import NOT_CLEAR, Bar, Glance
from fairlib.render.section import Finding
from fairlib.topics.report import report_files


def audit(adverse=False, chapters=(), **groups):
    return fairlib.load(from_counts(**groups), target="y", protected="g", adverse=adverse, chapters=chapters)


@pytest.mark.parametrize(("adverse", "worse", "ratio"), [(False, "b", "0.50"), (True, "a", "0.57")])
def test_the_figures_are_the_gap_and_the_ratio(adverse, worse, ratio):
    gap, impact = (finding.glance for finding in fairlib.main_findings(audit(adverse, a=(120, 200), b=(45, 150)))[:2])
    assert (gap.figure, impact.figure) == ("30.0 points", ratio)
    assert [(bar.label, bar.value) for bar in gap.bars] == [("a", 0.6), ("b", 0.3)]
    assert [bar.label for bar in gap.bars + impact.bars if bar.marked] == [worse, worse]


def test_what_chance_could_explain_has_no_large_number_and_no_colour():
    gap, impact = fairlib.main_findings(audit(a=(20, 40), b=(14, 40)))[:2]
    assert gap.glance.figure == impact.glance.figure == NOT_CLEAR
    assert 'class="glance clear"' not in card_html(gap) + card_html(impact)


def test_a_hidden_group_has_no_bar():
    findings = fairlib.main_findings(audit(a=(120, 200), b=(45, 150), c=(30, 60), tiny=(1, 3)))
    labels = {bar.label for finding in findings if finding.glance for bar in finding.glance.bars}
    assert labels and "tiny" not in labels


@pytest.mark.parametrize("choice", [{"within": "job_family"}, {"controls": ["job_family"]}])
def test_like_for_like_shows_the_gap_that_its_sentence_tells(choice):
    findings = fairlib.main_findings(fairlib.load_example("hiring", protected="sex", **choice))
    (finding,) = [finding for finding in findings if finding.heading.startswith("Like for like")]
    assert finding.glance.bars[-1].written.lstrip("−") in finding.sentence


def test_bars_start_at_zero_on_either_side():
    glance = Glance("", "", "", (Bar("a", -1, ""), Bar("b", 3, "")))
    places = re.findall(r"left:(.*?);width:(.*?)\"", card_html(Finding("", "", "rates", glance=glance)))
    assert places == [("0.0%", "25.0%"), ("25.0%", "75.0%")]


def test_users_text_stays_text_in_a_card():
    tag = "<img src=x>"
    assert "<img" not in card_html(Finding(tag, tag, "rates", glance=Glance(tag, tag, tag, (Bar(tag, 1, tag),))))


def test_a_report_draws_the_same_bars_once_and_keeps_every_table():
    files = report_files(audit(chapters=["rates", "impact"], a=(120, 200), b=(45, 150)))
    page = files["report.html"].decode()
    assert page.count("<img") == sum(name.endswith(".png") for name in files) == 1
    assert page.count("<table>") == sum(name.endswith(".csv") for name in files)
    assert page.index("Main findings") < page.index("Contents") < page.index("<img") < page.index('id="tables"')
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall('id="(.*?)"', page))
