"""The Python interface, as the manual gives it."""

import ast
import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from mailrank import open as open_profile
from mailrank.api import Mailrank, records
from mailrank.api.records import MailrankError
from tests.mail import office

ROOT = Path(__file__).parents[1]
MANUAL = (ROOT / "docs" / "api.md").read_text()


def test_the_example_in_the_manual_runs(maildir, tmp_path):
    office(maildir)
    (tmp_path / "example.py").write_text(re.search(r"(?s)```python\n(.*?)```", MANUAL)[1])
    away = {"cwd": tmp_path, "env": os.environ | {"MAILRANK_HOME": str(tmp_path / "unused")}, "text": True}
    *rows, sentences = subprocess.check_output([sys.executable, "example.py"], **away).splitlines()
    assert len(rows) == 3
    assert "conversation  About lead" in rows[0]
    assert "You labelled it relevant." in sentences
    assert not (tmp_path / "unused").exists()


def test_the_manual_names_only_operations_that_there_are():
    named = re.findall(r"`(\w+)\(", MANUAL.partition("| Operation")[2].partition("\n\n")[0])
    assert len(named) > 30
    assert [name for name in named if not getattr(getattr(Mailrank, name, None), "__doc__", None)] == []


def test_clients_open_no_transaction_of_their_own():
    parts = ("cli", "web", "service", "host", "demo")
    files = [file for part in parts for file in (ROOT / "profiler" / "mailrank" / part).rglob("*.py")]
    assert files
    assert [file.name for file in files if re.search(r"\.profile\b|\.store\b", file.read_text())] == []


def test_work_in_the_background_gives_its_result_or_its_failure(ranked):
    with open_profile(ranked.home) as mail:
        assert mail.in_background(Mailrank.refine).result().network == 1
        with pytest.raises(MailrankError, match="Network 9 is not kept"):
            mail.in_background(Mailrank.rollback, 9).result()


def test_every_record_that_type_checkers_are_told_of_can_be_imported():
    tree = ast.parse(inspect.getsource(records))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    for module, name in ((node.module, name) for node in imports for name in node.names):
        assert getattr(records, name.asname or name.name) is getattr(import_module(module), name.name)
    assert not hasattr(records, "Nothing")
    public = {name.asname or name.name for node in imports if "mailrank" in node.module for name in node.names}
    assert set(records.__all__) == set(dir(records)) == public
