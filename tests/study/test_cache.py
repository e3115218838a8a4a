"""The cache never changes a result, and keeps what is dear."""

import weakref

import numpy as np
import pytest
from setting_values import TYPED
from tables import applicants

import fairlib
from fairlib.io.declared import DECISION, READING, TABLE
from fairlib.table import cache
from fairlib.topics import QUESTIONS
from fairlib.training import fit, fixes_thresholds, heads, network

TRAINED = ("training", "fixes")
# Training takes most of the time, and `result` hides every other question's options from it.
SEEN_BY_TRAINING = fairlib.Settings.owned_by(TABLE, DECISION, *TRAINED)
# A change in how a file is read opens it again, with a new cache.
SETTINGS = [name for name, declared in fairlib.Settings.declarations().items() if READING not in declared.owners]
USUAL = {"target": "hired", "protected": ["sex"], "prediction": "score", "threshold": 0.5, "within": "job"}
PAY = {"target": "pay", "prediction": None, "threshold": None}
RACE = {"protected": ["race"]}
# What else must be chosen before a setting has any effect.
NEEDS = {
    "cutoff": PAY,
    "same_amount": PAY | {"count": "n"},
    "prediction_positive": {"prediction": "kept", "threshold": None},
    "bands": {"protected": ["age"]},
    "equal_share": {"other_models": {"skill": 1}},
    "merge": RACE,
    "compare": RACE,
    "exclude_under": RACE,
    "exclusion_reason": RACE | {"exclude_under": 0.25},
    "hispanic": RACE,
    "hispanic_values": RACE | {"hispanic": "latino"},
    "hispanic_into": {"protected": ["race", "job"], "hispanic": "latino", "within": "club"},
    **dict.fromkeys(["variable", "category", "hours", "reduced_pay"], PAY),
    **{name: PAY | {"controls": ["job", "age"]} for name in ("log", "linear", "budget")},
    "every": {"by": "day"},
    "across": {"protected": ["race", "sex"], "across": "sex"},
}


def people():
    rng, frame = np.random.default_rng(1), applicants(300)
    frame.loc[::15, "hired"] = None
    kept, latino = rng.choice(["yes", "no"], (2, len(frame)))
    return frame.assign(
        kept=kept,
        latino=latino,
        day=np.datetime64("2025-06-01") + 2 * np.arange(len(frame)),
        n=rng.integers(1, 4, len(frame)),
    )


def everything(data, chapters):
    found = {"findings": fairlib.main_findings(data)}
    for chapter in chapters:
        if chapter == "model" and data.settings.prediction is None:
            continue
        try:
            sections = fairlib.sections(data, chapter)
            found[chapter] = [(s.title, s.sentence, s.notes, str(s.people), s.table.to_csv()) for s in sections]
        except fairlib.InputError as error:  # such as training on pay
            found[chapter] = str(error)
    return found


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    """How good the model is does not matter here."""
    monkeypatch.setattr(network, "_FEWEST_STEPS", 10)
    monkeypatch.setattr(heads, "_STEPS_FOR_ONE_LEVER", 4)
    monkeypatch.setattr(heads, "_STEPS_FOR_MORE", 4)
    monkeypatch.setattr(fixes_thresholds, "_STEPS", 32)


@pytest.fixture(scope="module")
def used():
    """One table whose cache fills up as the tests go, and the choices under which it was looked at."""
    return fairlib.load(people(), **USUAL), []


@pytest.mark.parametrize("name", SETTINGS)
def test_after_a_change_of_one_setting_cached_results_equal_fresh_ones(name, used):
    assert name in TYPED, "Give the new setting a value in tests/setting_values.py"
    table, seen = used
    before = table.replace(**NEEDS.get(name, {}))
    chapters = [key for key in QUESTIONS if key not in TRAINED or name in SEEN_BY_TRAINING]
    if (before.settings, chapters) not in seen:
        everything(before, chapters)
        seen.append((before.settings, chapters))
    after = before.replace(**{name: TYPED[name][1]})
    assert after.settings != before.settings
    assert everything(after, chapters) == everything(fairlib.load(people(), settings=after.settings), chapters)


def test_the_cache_is_bounded_by_bytes_and_not_by_entries(monkeypatch):
    monkeypatch.setattr(cache, "_LEAST_BYTES", 1_000_000)
    kept = cache.Cache(cells=0)

    def still_held(count, size):
        results = [weakref.ref(kept.get((size, key), lambda: np.zeros(size, np.uint8))) for key in range(count)]
        return [result() is not None for result in results]

    assert still_held(1000, size=100) == [True] * 1000
    assert still_held(5, size=300_000) == [False, False, True, True, True]
    assert still_held(1, size=2_000_000) == [False]


def test_many_thresholds_do_not_evict_a_trained_model(monkeypatch):
    trainings, train = [], fit.train
    monkeypatch.setattr(fit, "train", lambda data, **options: trainings.append(data) or train(data, **options))
    data = fairlib.load(people(), **USUAL)
    fairlib.sections(data, "training")
    for threshold in np.linspace(0.2, 0.8, 40):
        moved = data.replace(threshold=threshold)
        fairlib.group_rates(moved), fairlib.group_gaps(moved)
    fairlib.sections(moved, "training")
    assert len(trainings) == 1
