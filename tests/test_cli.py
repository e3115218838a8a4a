import io
import shlex
import subprocess
import sys

import pandas as pd
import pytest
from setting_values import TYPED
from tables import from_counts

import fairlib
from fairlib.cli import main
from fairlib.cli.options import build_parser, choices_from
from fairlib.io.writing import csv_text

ROLES = ["--target", "hired", "--protected", "sex"]


@pytest.fixture
def path(frame, write):
    return write(frame.to_csv(index=False))


@pytest.fixture
def run(capsys):
    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run_command


@pytest.mark.parametrize(
    ("command", "function"),
    [
        (["rates"], fairlib.group_rates),
        (
            ["gaps", "--within", "job", "--reference", "sex=Female"],
            lambda d: fairlib.group_gaps(d, {"sex": "Female"}, "job"),
        ),
        (["impact"], fairlib.impact_ratios),
        (["dependence", "--measure", "nmi"], lambda d: fairlib.dependence_matrix(d, "nmi").reset_index(names="column")),
        (["proxies"], fairlib.find_proxies),
        (["subgroups"], fairlib.find_subgroups),
        (["train", "--lambdas", "0.1"], lambda d: fairlib.train(d, lambdas=[0.1]).table),
    ],
)
def test_a_command_prints_its_functions_table_or_words(command, function, path, run):
    name, *options = command
    assert run(name, path, *ROLES, *options, "--csv")[:2] == (
        0,
        csv_text(function(fairlib.load(path, target="hired", protected="sex"))),
    )
    status, words, _ = run(name, path, *ROLES, *options)
    assert status == 0 and "sex" in words and "p_adjusted" not in words


def test_options_reach_the_settings(frame, path, run):
    options = [
        "--protected",
        "age",
        "--bands",
        "age=40,55+",
        "--keep",
        "job=Sales",
        "--keep",
        "job=Clerk",
        "--min",
        "skill=-1",
    ]
    table = pd.read_csv(io.StringIO(run("rates", path, "--target", "hired", *options, "--csv")[1]))
    assert table["total"].iloc[0] == len(frame.query("age < 40 and job in ['Sales', 'Clerk'] and skill >= -1"))


def test_every_setting_can_be_typed():
    assert set(TYPED) == set(fairlib.Settings.declarations())


@pytest.mark.parametrize("name", TYPED)
def test_a_typed_option_gives_its_setting_and_no_other(name):
    typed, value = TYPED[name]
    arguments = build_parser().parse_args(["report", "file", "--out", "folder", *shlex.split(typed)])
    assert fairlib.Settings(**choices_from(arguments)) == fairlib.Settings(**{name: value}) != fairlib.Settings()


@pytest.mark.parametrize(("selected", "status"), [(60, 0), (59, 1)])
def test_the_gate(selected, status, write, run):
    path = write(from_counts(a=(75, 100), b=(selected, 100)).to_csv(index=False))
    assert run("impact", path, "--target", "y", "--protected", "g", "--fail-under", 0.8)[0] == status


def test_bad_input_exits_with_2_and_a_remedy_as_an_option(write, run):
    status, out, error = run("rates", write("sex;hired\nF;52.000\nM;48.000\n"), *ROLES)
    assert (status, out) == (2, "")
    assert "It means 52000: --decimal=," in error
    assert run("rates", "absent.csv", *ROLES)[0] == 2


def test_settings_name_the_column_that_the_next_file_lacks(frame, path, write, run, tmp_path):
    assert run("report", path, *ROLES, "--chapters", "rates", "--out", tmp_path / "q1")[0] == 0
    later = write(frame.drop(columns="sex").to_csv(index=False), "q2.csv")
    status, _, error = run("report", later, "--settings", tmp_path / "q1/settings.toml", "--out", tmp_path / "q2")
    assert status == 2 and "no column “sex”" in error


def test_train_then_predict(frame, path, run, tmp_path):
    run("train", path, *ROLES, "--lambdas", 0.1, "--out", tmp_path / "model")
    printed = pd.read_csv(io.StringIO(run("predict", tmp_path / "model", path, "--lam", 0.1)[1]))
    assert printed["decision"].tolist() == fairlib.load_sweep(tmp_path / "model").predict(frame, 0.1).tolist()


def test_help_loads_nothing_heavy():
    code = (
        "import sys, fairlib.cli; fairlib.cli.build_parser(); print({'pandas', 'torch', "
        "'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_option_beside_settings_keeps_their_choices_for_other_columns(path, frame, write, run):
    filters = {"age": {"min": 40}, "Job": {"keep": "Nurse"}}
    stored = write(fairlib.Settings().replace(target="hired", protected="sex", filters=filters).to_toml(), "s.toml")
    printed = run("rates", path, "--settings", stored, "--drop", "job=Nurse", "--csv")[1]
    assert pd.read_csv(io.StringIO(printed))["total"].sum() == ((frame["age"] >= 40) & (frame["job"] != "Nurse")).sum()


def test_predict_reads_numbers_as_training_did(frame, write, run, tmp_path):
    written = frame[["sex", "hired"]].assign(points=(frame["score"] * 50 + 1).map("{:.3f}".format))
    path = write(written.to_csv(index=False))
    run("train", path, *ROLES, "--decimal", ",", "--lambdas", "0", "--out", tmp_path / "model")
    decided = pd.read_csv(io.StringIO(run("predict", tmp_path / "model", path, "--lam", "0")[1]))
    assert decided["points"].tolist() == written["points"].astype(float).tolist()
    assert 0.3 < decided["decision"].mean() < 0.8


@pytest.mark.parametrize(
    "options",
    [
        "--target score",
        "--adverse --no-adverse",
        "--bands age=40 --bands Age=50",
        "--compare sex=Male=no --compare sex=male=yes",
        "--min age=30 --min age=40",
        "--merge race=Asian=A --merge Race=asian=B",
        "--reference sex=Male --reference sex=Female",
    ],
)
def test_an_option_given_twice_is_refused(options, path, run):
    status, out, error = run("gaps", path, *ROLES, *options.split())
    assert (status, out) == (2, "") and "given twice" in error


def test_escape_codes_in_a_label_stay_text(write, run):
    table = from_counts(**{"a\x1b[2J": (5, 10), "b\x9b1m": (5, 10)})
    printed = run("rates", write(table.to_csv(index=False)), "--target", "y", "--protected", "g", "--csv")[1]
    assert set(pd.read_csv(io.StringIO(printed))["group"]) == {r"a\x1b[2J", r"b\x9b1m"}


def test_predict_uses_the_chosen_lambda_and_leaves_cells_as_written(path, write, run, tmp_path):
    run("train", path, *ROLES, "--features", "skill", "--lambdas", 1, "--lam", 1 / 3, "--out", tmp_path / "model")
    lines = ["id,grade,phone,team,skill", "1001,1.10,+4420,red,2.50", ",1.1,-,RED ,-2.50", "1003,1.20,007,N/A,3"]
    new = write("\n".join(lines), "new.csv")
    _, printed, told = run("predict", tmp_path / "model", new)
    assert [line.rpartition(",")[0] for line in printed.splitlines()] == lines
    assert "λ = 0.333333" in told
    assert run("predict", tmp_path / "model", new, "--lam", "0.333333")[:2] == (0, printed)

    pd.DataFrame({"id": pd.array([1001, None]), "skill": [2.5, -2.5]}).to_parquet(tmp_path / "new.parquet")
    assert run("predict", tmp_path / "model", tmp_path / "new.parquet")[1] == "id,skill,decision\n1001,2.5,1\n,-2.5,0\n"


def test_results_say_whom_they_cover(frame, path, run):
    sales = (frame["job"] == "Sales").sum()
    options = ["--target", "hired", "--protected", "race", "--keep", "job=Sales", "--compare", "race=Asian=no"]
    for told in (run("rates", path, *options)[1], run("rates", path, *options, "--csv")[2]):
        assert f"Counted: {sales} of the 1,200 people read" in told and "in “Asian”" in told


def test_reference_on_impact_is_the_reference_of_its_ratios():
    arguments = build_parser().parse_args(["impact", "file", "--reference", "race=White"])
    assert choices_from(arguments) == {"impact_reference": {"race": "White"}}
