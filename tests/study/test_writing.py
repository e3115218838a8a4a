import hashlib
import itertools
import json
from pathlib import Path

import pytest

from fairlib.io.writing import file_stem, write_files

OLD = {"model.json": b"old", "weights": b"old", "stale": b"old"}
NEW = {"model.json": b"new", "weights": b"new", "added": b"new"}


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".fairlib-files.json"}


def test_two_sets_share_a_folder_and_each_replaces_only_itself(tmp_path):
    for files in (OLD, {"report.html": b"1", "a.csv": b"1"}, NEW, {"report.html": b"2"}):
        write_files(tmp_path, files)
    assert held(tmp_path) == NEW | {"report.html": b"2"}


def test_a_folder_with_a_version_1_list_is_kept_and_can_be_replaced(tmp_path):
    for name, content in OLD.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / ".fairlib-files.json").write_text(json.dumps(dict.fromkeys(OLD, hashlib.sha256(b"old").hexdigest())))
    write_files(tmp_path, {"report.html": b"1"})
    assert held(tmp_path) == OLD | {"report.html": b"1"}
    write_files(tmp_path, NEW)
    assert held(tmp_path) == NEW | {"report.html": b"1"}


@pytest.mark.parametrize("step", range(6))
def test_ctrl_c_after_any_step_leaves_one_whole_set(step, tmp_path, monkeypatch):
    write_files(tmp_path, OLD)
    steps = itertools.count()

    def interrupted(action):
        def act(*arguments):
            action(*arguments)
            if next(steps) == step:
                raise KeyboardInterrupt

        return act

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, interrupted(getattr(Path, name)))
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, NEW)
    assert held(tmp_path) in (OLD, NEW)
    write_files(tmp_path, {"model.json": b"later"})
    assert held(tmp_path) == {"model.json": b"later"}


def test_titles_that_lose_words_keep_distinct_names():
    titles = ["Long title " * 9 + "by sex", "Long title " * 9 + "by race", "By 性別", "By 年齢"]
    assert len(set(map(file_stem, titles))) == len(titles)
    assert file_stem("Écart at λ") == "ecart-at-lambda"
