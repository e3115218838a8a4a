"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest
from tables import ROOT, applicants

from fairlib.cli import main
from fairlib.study.synthetic import synthetic_hiring

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=page.stem, marks=[pytest.mark.spark] * ("spark." in code))
    for page in PAGES
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    if language == "python" or code.startswith("fairlib ")
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Synthetic stand-ins for the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    hiring, people = synthetic_hiring(3000), applicants(600)
    hiring.to_csv("hiring.csv", index=False)
    people.to_csv("pay.csv", index=False)
    people.rename(columns={"hired": "two_year_recid", "age": "decile_score"}).to_csv("compas.csv", index=False)
    people.rename(columns={"hired": "default payment"}).to_csv("credit.csv", index=False)
    (tmp_path / "loans").mkdir()
    hiring.to_parquet("loans/1.parquet")


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(language, code, request, tmp_path):
    if "spark." in code:
        spark = request.getfixturevalue("spark")
        spark.read.parquet(str(tmp_path / "loans")).createOrReplaceTempView("loans")
        exec(code, {"spark": spark})
    elif language == "python":
        exec(code, {})
    else:
        for line in code.splitlines():
            assert main(shlex.split(line)[1:]) == 0


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    assert all(f"(docs/{page.name})" in PAGES[0].read_text("utf-8") for page in PAGES[1:])
