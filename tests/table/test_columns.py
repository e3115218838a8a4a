import pandas as pd
import pytest

from fairlib.table.columns import Column


@pytest.mark.parametrize("variant", ["id-7", "ID-7 ", "ID-7.", "ＩＤ-7"])
def test_one_other_spelling_among_thousands_of_ids_is_merged(variant):
    ids = [f"ID-{number}" for number in range(3000)]
    profile = Column.encode("id", pd.Series([*ids, "ID-7", variant])).profile(None)
    assert profile.values.tolist() == ids
    assert profile.counts[7] == 3
