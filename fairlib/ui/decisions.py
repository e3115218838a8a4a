"""What can be taken away from the training page: decisions, corrected scores, the model, and code."""

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from fairlib.io.files import AsWritten
from fairlib.io.writing import csv_bytes, zip_bytes
from fairlib.study.dataset import Dataset
from fairlib.study.settings import NO_PREDICTION
from fairlib.study.source import frame_source
from fairlib.table.labels import distinct_names
from fairlib.ui.frame import PAGES
from fairlib.ui.results import download
from fairlib.ui.state import Opener, workspace

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep


def downloads(data: Dataset, sweep: "Sweep") -> None:
    st.caption(
        "The scores and decisions are for every row of your table, training rows included. "
        "`fairlib predict` applies the model to new rows, at this λ unless you give another."
    )
    with st.container(horizontal=True):
        if data.source.frame is not None:
            content = partial(decisions_file, sweep, workspace().opener, data)
            download("Download the scores and decisions", content, "decisions.csv")
            if st.button("Audit these scores", help="Opens your table with these scores as its prediction."):
                _audit(data, sweep)
        download("Download the model", lambda: zip_bytes(sweep.files()), "model.zip")


def decisions_file(sweep: "Sweep", opener: Opener | None, data: Dataset) -> bytes:
    """Both readings are made now, since a file on disk may have changed since it was opened."""
    assert opener is not None
    frame, written = opener(data.settings).frame, opener(AsWritten.of(data.settings)).frame
    assert frame is not None and written is not None
    scored = written.assign(**{_score_name(list(written.columns)): sweep.score(frame)})
    return csv_bytes(sweep.with_decisions(frame, written=scored))


def _score_name(taken: list[str], name: str = "corrected score") -> str:
    return distinct_names([*taken, name])[-1]


def _audit(data: Dataset, sweep: "Sweep") -> None:
    frame, settings = data.source.frame, data.settings
    assert frame is not None
    name = _score_name(data.rows.names, "corrected score (training rows included)")
    scored = frame.drop(columns=list(data.source.unreadable)).assign(**{name: sweep.score(frame)})
    title = f"{data.source.name}, scored at λ = {sweep.chosen:g} (training rows included)"
    earlier = settings.other_models | ({settings.prediction: settings.threshold} if settings.prediction else {})
    ignored = list(settings.ignore)
    if settings.low_is_positive != sweep.low_is_positive:  # models are compared only if they point the same way
        earlier, ignored = {}, [*ignored, *earlier]
    wanted = settings.replace(**NO_PREDICTION).replace(
        prediction=name,
        threshold=sweep.threshold,
        low_is_positive=sweep.low_is_positive,
        other_models=earlier,
        ignore=ignored,
        lam=None,
    )
    workspace().visit(lambda _: frame_source(scored, title), wanted)
    workspace().views["attribute"] = sweep.about.attribute
    st.switch_page(PAGES["model"][0])


def own_code(sweep: "Sweep") -> None:
    from fairlib.training.recipe import own_loop  # torch loads only for training

    st.markdown("**The same loss in your own torch loop.** These lines train to the chosen point.")
    st.code(own_loop(sweep), "python")
