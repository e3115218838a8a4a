"""Widgets for a model's prediction, and the threshold on its score."""

import numpy as np
import streamlit as st

from fairlib.study.roles import holds_amounts
from fairlib.study.settings import NO_PREDICTION
from fairlib.study.suggest import suggest_prediction
from fairlib.table.columns import Profile
from fairlib.ui import naming
from fairlib.ui.roles import column_names, pick_values, profile_of, take_role
from fairlib.ui.state import bound, optional_number, setting, workspace


def choose() -> None:
    _prediction_and_its_rule()
    data = workspace().data
    if data is not None and data.prediction is not None:
        naming.prediction(data)


def _prediction_and_its_rule() -> None:
    space = workspace()
    settings = space.settings

    def choose_column(name: str | None) -> None:
        suggested = suggest_prediction(profile_of(name)) if name and not _target_is_amount() else {}
        take_role(
            "prediction",
            [name] if name else [],
            **{**NO_PREDICTION, "prediction": name} | suggested,
        )

    first, second, third = st.columns([3, 5, 2])
    names = column_names(settings.target)
    bound(
        first.selectbox,
        "Prediction or score",
        settings.prediction if settings.prediction in names else None,
        choose_column,
        options=names,
        index=None,
        placeholder="None",
        help="A model's output. It is compared with the target, if there is one.",
    )
    if settings.prediction not in names:
        return
    profile = profile_of(str(settings.prediction))
    if _target_is_amount() and holds_amounts(profile) and not settings.prediction_positive:
        bound(
            st.checkbox,
            "It is a score with a threshold",
            settings.threshold is not None,
            lambda is_score: space.choose(
                threshold=suggest_prediction(profile)["threshold"] if is_score else None, impact_of=None
            ),
            help="Otherwise it predicts the target's own amount, in the same unit, and its errors are compared.",
        )
        if settings.threshold is None:
            return
    if settings.threshold is not None and profile.holds == "number" and len(profile.values) > 1:
        setting(
            second.select_slider,
            "Threshold",
            "threshold",
            options=_thresholds(profile, settings.threshold),
            format_func="{:.10g}".format,
            help="This score and above count as a positive prediction, unless low scores are positive.",
        )
        with third:
            bound(
                optional_number,
                "Exactly",
                settings.threshold,
                lambda new: None if new is None else space.choose(threshold=float(f"{new:.15g}")),  # steps drift
                format="%g",
                step=_step(profile),
            )
        setting(
            st.checkbox, "Low scores are positive", "low_is_positive", help="Positive then means under the threshold."
        )
    else:
        positive = settings.prediction_positive or (space.data.decision.positive if space.data else ())
        with second:
            pick_values(
                "Positive prediction",
                profile,
                positive,
                lambda values: space.choose(prediction_positive=values, threshold=None, impact_of=None),
            )


def _target_is_amount() -> bool:
    settings = workspace().settings
    if settings.target not in column_names() or settings.positive or settings.cutoff is not None:
        return False
    return holds_amounts(profile_of(str(settings.target)))


def _step_digits(profile: Profile) -> int:
    """The decimals of a round step that crosses the score's range in 30 to 300 moves."""
    return -int(np.floor(np.log10((float(profile.values[-1]) - float(profile.values[0])) / 30)))


def _step(profile: Profile) -> float:
    step = 10.0 ** -_step_digits(profile)
    return max(step, 1.0) if profile.whole else step


def _thresholds(profile: Profile, current: float) -> list[float]:
    """The score's own values if they are few, else round steps across its range."""
    values = np.asarray(profile.values, float)
    if len(values) > 120:
        digits = _step_digits(profile)
        values = np.arange(np.floor(values[0] * 10.0**digits), np.ceil(values[-1] * 10.0**digits) + 1) / 10.0**digits
        values = values.round(max(digits, 0))
    return sorted({*values.tolist(), current})
