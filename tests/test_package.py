"""What `import fairlib` gives, to programs and to editors."""

import ast
import subprocess
import sys
from importlib import import_module

import pytest
from tables import ROOT

import fairlib


def test_editors_see_every_public_name_as_the_object_that_it_is():
    stub = ast.parse((ROOT / "fairlib" / "__init__.pyi").read_text("utf-8"))
    imports = [(line.module, name) for line in stub.body if isinstance(line, ast.ImportFrom) for name in line.names]
    # A stub passes a name on only if it is imported `as` itself.
    exported = {name.asname: getattr(import_module(module), name.name) for module, name in imports}
    assert exported == {name: getattr(fairlib, name) for name in fairlib.__all__}


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, fairlib; print({'numpy', 'pandas', 'pydantic', 'torch', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("choice", [{"min_size": 0}, {"measure": "best"}, {"threshold": "high"}, {"tagret": "y"}])
def test_a_bad_setting_raises_input_error_and_is_named(choice):
    (name,) = choice
    with pytest.raises(fairlib.InputError, match=name):
        fairlib.Settings(**choice)
    with pytest.raises(fairlib.InputError, match=name):
        fairlib.Settings().replace(**choice)
