import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables import applicants

from fairlib import FairLossClassifier, InputError

PEOPLE = applicants(1500)
X, Y, SEX = PEOPLE[["skill", "club", "age"]], PEOPLE["hired"], PEOPLE["sex"]
NUMBERS = np.column_stack([X["skill"], X["club"] == "golf"])


def gap(selected):
    return np.ptp(pd.Series(selected).groupby(SEX).mean().to_numpy())


def test_lambda_narrows_the_gap_without_the_group():
    plain = FairLossClassifier(lam=0).fit(X, Y, sensitive_features=SEX)
    corrected = clone(plain).set_params(lam=1).fit(X, Y, sensitive_features=SEX)
    assert gap(plain.predict(X) == "yes") > 0.15
    assert gap(corrected.predict(X) == "yes") < 0.03
    assert np.array_equal(corrected.decision_function(X) > 0, corrected.predict(X) == "yes")
    assert roc_auc_score(Y, plain.decision_function(X)) > 0.78


@pytest.mark.parametrize("labels", [(-1, 1), (False, True), ("NA", "none"), (2.0, 7.0)])
def test_arrays_and_any_two_labels(labels):
    y = np.array(labels)[(Y == "yes").astype(int)]
    model = FairLossClassifier(select=0.3).fit(NUMBERS, y, sensitive_features=(SEX == "Male").tolist())
    assert model.predict(NUMBERS).dtype == y.dtype
    assert (model.predict(NUMBERS) == labels[1]).mean() == pytest.approx(0.3, abs=0.02)
    assert model.score(NUMBERS, y) > 0.6


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_over_a_pipeline_passes_the_groups_on(routing):
    keyword = "sensitive_features" if routing else "fairlossclassifier__sensitive_features"
    pipeline = make_pipeline(StandardScaler(), FairLossClassifier())
    search = GridSearchCV(pipeline, {"fairlossclassifier__lam": [1]}, cv=2, error_score="raise")
    with sklearn.config_context(enable_metadata_routing=routing):
        search.fit(NUMBERS, Y, **{keyword: SEX})
    assert gap(search.predict(NUMBERS) == "yes") < 0.05


def test_sparse_features_and_several_group_columns():
    sparse = OneHotEncoder().fit_transform(PEOPLE[["club", "job"]])
    model = FairLossClassifier(lam=0).fit(sparse, Y, sensitive_features=PEOPLE[["sex", "race"]])
    assert model.score(sparse, Y) > 0.55


def test_bad_input_says_what_to_do():
    with pytest.raises(NotFittedError):
        FairLossClassifier().predict(X)
    for y, groups, words in [
        (Y, None, "sensitive_features"),
        (Y, SEX[:10], "1,500"),
        (PEOPLE["job"], SEX, "two labels"),
        (Y.mask(Y.index == 3), SEX, "blank"),
        (Y, ["one"] * len(Y), "two groups"),
    ]:
        with pytest.raises(InputError, match=words):
            FairLossClassifier().fit(X, y, sensitive_features=groups)
