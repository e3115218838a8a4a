"""Pick a held-out person, change a feature, and see the decision with and without the correction."""

from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from fairlib.render.section import table_html
from fairlib.study.dataset import Dataset
from fairlib.ui.roles import MOST_OPTIONS
from fairlib.ui.text import heading, html, say

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep


def what_if(data: Dataset, sweep: "Sweep") -> None:
    people = sweep.held_out_rows()
    if people is None or people.empty:
        return
    html(heading("Try one person"))
    with st.container(horizontal=True):
        number = st.number_input("Held-out person", 1, len(people), help="One row of your table. It is in no report.")
        feature = st.selectbox("Change", sweep.features)
        person = people.iloc[[number - 1]]
        changed = person.assign(
            **{feature: _new_value(people[feature], person[feature].iloc[0], f"{number}:{feature}")}
        )
    both = pd.concat([person, changed], ignore_index=True)
    decided = {
        f"At λ = {lam:g}": ["Positive" if yes else "Negative" for yes in sweep.predict(both, lam)]
        for lam in (0, sweep.chosen)
    }
    html(table_html(pd.DataFrame({"The person": ["As they are", "Changed"], **decided})))
    say("note", "; ".join(f"{name}: {value}" for name, value in person.iloc[0].items()))


def _new_value(column: pd.Series, now: Any, key: str) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return st.number_input("To", value=None if pd.isna(now) else float(now), format="%g", key=f"what if {key}")
    values = list(dict.fromkeys([now, *column.value_counts().index[:MOST_OPTIONS]]))
    return st.selectbox("To", values, key=f"what if {key}")
