import numpy as np
import pytest
from scipy.stats import entropy
from scipy.stats.contingency import crosstab
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import expected_mutual_information

from fairlib.stats.revealing import each_reveals, reveals


@pytest.mark.parametrize("people", [40, 3000])
def test_tables_side_by_side_each_get_their_own_score_and_range(people):
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=people)
    features = [group + rng.integers(levels, size=people) for levels in (1, 2, 9)] + [np.zeros(people)]
    tables = [crosstab(group, feature).count for feature in features]
    with_empty_levels = [np.pad(table, 1) for table in tables]
    for table, feature, found in zip(tables, features, each_reveals(with_empty_levels), strict=True):
        chance = expected_mutual_information(table, people)
        score = (mutual_info_score(group, feature) - chance) / (entropy(table.sum(axis=1)) - chance)
        assert found.score == pytest.approx(score, abs=1e-5)
        assert found.chance_range == pytest.approx(reveals(table).chance_range)
