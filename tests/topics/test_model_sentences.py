"""What is said and drawn of splits and other models is no more than their figures show."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.meta_analysis import combine_effects
from tables import from_counts

import fairlib
from fairlib.topics import splits


def table(people=2000):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "applied": np.datetime64("2026-01-01") + rng.integers(0, 365, people),
            "g": rng.choice(["a", "b", None], people),
            "site": rng.choice(["north", "south", None], people),
            "y": rng.integers(0, 2, people),
            "old": rng.random(people),
            "new": np.where(rng.random(people) < 0.5, rng.random(people), np.nan),
        }
    )


def load(frame, **choices):
    return fairlib.load(frame, target="y", protected="g", **choices)


def by_site(**sites):
    return load(pd.concat([rows.assign(site=site) for site, rows in sites.items()], ignore_index=True), by="site")


@pytest.mark.parametrize(("every", "period"), [(None, "month"), ("quarter", "quarter"), ("year", "year")])
def test_dates_are_named_by_their_period(every, period):
    data = load(table(), by="applied", every=every, adverse=False)
    gaps, ratios = fairlib.sections(data, "splits")[0], fairlib.sections(data, "impact")[-1]
    assert gaps.title.endswith(f"in each {period}")
    assert ratios.title.endswith(f"in each {period}")
    assert ratios.sentence.startswith(f"In no {period} is")


def test_gaps_are_drawn_in_points():
    data = by_site(north=from_counts(a=(100, 200), b=(30, 100)), south=from_counts(a=(100, 200), b=(55, 100)))
    chart = fairlib.sections(data, "splits")[0].chart
    assert chart.series[0].values == pytest.approx((-20, 5))
    assert not chart.axis.percent
    models = fairlib.sections(load(table(), prediction="old", threshold=0.5, other_models={"new": 0.5}), "compare")[0]
    assert not models.chart.x.percent
    assert models.chart.dots[0].x[0] == pytest.approx(100 * models.table["selection_rate_gap"][0])


def test_nobody_is_both_left_out_and_not_compared():
    frame = table()
    data = load(frame, by="site", prediction="old", threshold=0.5, other_models={"new": 0.5})
    for topic, needed in (("splits", "site"), ("impact", "site"), ("compare", "new")):
        unknown = (frame["g"].isna() & frame[needed].notna()).sum()
        assert fairlib.sections(data, topic)[-1].people.not_compared == ((unknown, "of unknown g"),)


def test_a_change_is_corrected_for_every_rate():
    frame = table()
    frame.loc[(frame["g"] == "b") & (frame["site"] == "north"), "old"] += 0.25
    data = load(frame, by="site", prediction="old", threshold=0.5, rate="selection_rate")
    gaps = fairlib.group_gaps(data, by="site").query("rate == 'selection_rate'")
    variances = ((gaps["high"] - gaps["low"]) / (2 * 1.959964)) ** 2
    alone = combine_effects(gaps["difference"].to_numpy(), variances.to_numpy()).test_homogeneity().pvalue
    assert 4 * alone < splits._changes(data).iloc[0] < 7.01 * alone
    assert splits._changes(data.replace(rate="fnr")).equals(splits._changes(data.replace(rate="tpr")))


def test_no_change_is_claimed_only_of_the_sites_that_were_tested():
    even = from_counts(a=(100, 200), b=(50, 100))
    data = by_site(north=even, south=even, west=from_counts(a=(25, 25), b=(0, 25)))
    assert "where there are 30 or more people on each side" in fairlib.sections(data, "splits")[0].sentence


def test_hidden_ratios_are_not_called_undefined():
    data = by_site(**{f"site {at}": from_counts(a=(2, 4), b=(1, 4)) for at in "abcdef"})
    assert fairlib.sections(data, "impact")[-1].sentence.startswith("No ratio can be shown")


def test_a_clear_difference_is_told_though_its_site_is_hidden():
    data = by_site(
        north=from_counts(a=(200, 400), b=(200, 400)),
        south=from_counts(a=(90, 100), b=(10, 100)),
        west=from_counts(b=(1, 2)),
    )
    assert "There is a clear difference where site is south" in fairlib.sections(data, "impact")[-1].sentence
