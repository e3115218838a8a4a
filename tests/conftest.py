import hypothesis
import pytest
from tables import applicants

import fairlib

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def frame():
    return applicants()


@pytest.fixture
def audit(frame):
    return fairlib.load(frame, target="hired", protected=["sex", "race"], prediction="score", threshold=0.5)


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
