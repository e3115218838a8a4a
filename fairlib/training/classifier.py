"""The sweep's model at one λ, as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fairlib.analysis.groups import Groups
from fairlib.errors import InputError
from fairlib.study.settings import LIKELY, Settings
from fairlib.table.rows import FrameRows
from fairlib.training.decider import EVEN_ODDS
from fairlib.training.fit import fit_model
from fairlib.training.modes import plain_torch
from fairlib.training.people import Prepared
from fairlib.training.sweep import checked_lambdas

_SEEDS = 2**31 - 1


class FairLossClassifier(ClassifierMixin, BaseEstimator):
    """A small network trained with FairLoss. `fit` needs each person's group, and `predict` never reads it.

    The parameters are those of `fairlib.train`, whose `score` is `fairness_score` here. It learns from every row and
    column that it is given, and `classes_[1]` is the positive label.
    """

    __metadata_request__fit = {"sensitive_features": True}  # noqa: RUF012 - scikit-learn reads this

    def __init__(
        self,
        lam: float = 1.0,
        fairness_score: str = "selection_rate",
        penalty: str | None = None,
        select: float | str = LIKELY,
        hidden: int = 32,
        random_state: Any = 0,
    ) -> None:
        self.lam, self.fairness_score, self.penalty = lam, fairness_score, penalty
        self.select, self.hidden, self.random_state = select, hidden, random_state

    def fit(self, X: Any, y: Any, sensitive_features: Any = None) -> Self:
        """Several columns of `sensitive_features` mean their intersection; rows with a blank there are in no group."""
        lambdas = checked_lambdas([self.lam])
        seed = int(check_random_state(self.random_state).randint(_SEEDS))
        settings = Settings().replace(
            score=self.fairness_score, penalty=self.penalty, select=self.select, hidden=self.hidden, seed=seed
        )
        frame = self._frame(X, reset=True)
        classes, positive = _two_labels(y)
        group, groups = _numbered(sensitive_features)
        if not len(frame) == len(positive) == len(group):
            raise InputError(
                f"X has {len(frame):,} rows, y {len(positive):,} and sensitive_features {len(group):,}. "
                "Give one row of each for every person."
            )
        everyone = np.random.default_rng(seed).permutation(len(frame))
        people = Prepared(
            rows=FrameRows.of(frame),
            people=len(frame),
            kinds={str(name): "category" if kind == "category" else "number" for name, kind in frame.dtypes.items()},
            attribute="sensitive_features",
            groups=groups,
            group=group,
            positive=positive,
            folds=[(everyone, everyone[:0])],
            select=None if isinstance(settings.select, str) else settings.select,
            start=None,
        )
        with plain_torch():
            decider, trainer = fit_model(people, everyone, settings, lambda _: None)
            self.decider_ = replace(decider, heads=trainer.train(lambdas)[0])
        self.classes_ = classes
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Above 0 where the decision is `classes_[1]`. It includes the correction, so it is no probability."""
        check_is_fitted(self, "decider_")
        return self.decider_.score(self._frame(X, reset=False), 0) - EVEN_ODDS

    def predict(self, X: Any) -> np.ndarray:
        selected = self.decision_function(X) > 0
        return self.classes_[selected.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True, categorical=True, sparse=True)
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if np.ndim(X) != 2 or not np.shape(X)[1]:
            raise InputError(
                f"X has the shape {np.shape(X)}. Give a row for each person and a column for each feature."
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        frame = pd.DataFrame(X.toarray() if issparse(X) else X).infer_objects()
        return frame.set_axis([f"x{place}" for place in range(frame.shape[1])], axis=1)


def _two_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    labels = column_or_1d(y, warn=True)
    if pd.isna(labels).any():
        raise InputError("y is blank in some rows. Leave those rows out.")
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        raise InputError(f"y must have two labels, and has {len(classes):,}. Make it a yes-or-no outcome.")
    return classes, codes == 1


def _numbered(sensitive_features: Any) -> tuple[np.ndarray, Groups]:
    """Those with a blank come last, and are compared with nobody."""
    if sensitive_features is None:
        raise InputError("Training needs each person's group. Call fit(X, y, sensitive_features=…).")
    columns = pd.DataFrame(sensitive_features).reset_index(drop=True)
    numbers = columns.groupby([column for _, column in columns.items()], observed=True).ngroup()
    known = numbers.nunique()
    if known < 2:
        raise InputError("sensitive_features has fewer than two groups, so there is no gap to close. Give another.")
    each = np.arange(known + 1)
    return numbers.fillna(known).to_numpy(np.int64), Groups(each.astype(str), each < known, [()] * len(each))
