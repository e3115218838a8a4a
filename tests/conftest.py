import os
import sys

import hypothesis
import pytest
from tables import applicants

import fairlib

os.environ["FAIRLIB_WORK_AHEAD"] = "0"  # also for the servers that tests start
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")

SPARK_OPTIONS = {
    "spark.ui.enabled": False,
    "spark.sql.shuffle.partitions": 2,
    "spark.sql.session.timeZone": "UTC",
    # On tables this small, compiling and planning again cost far more than they save.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC",
    "spark.sql.codegen.wholeStage": False,
    "spark.sql.adaptive.enabled": False,
}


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


@pytest.fixture(scope="session")
def spark():
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.master("local[2]").config(map=SPARK_OPTIONS).getOrCreate()
    yield session
    session.stop()
