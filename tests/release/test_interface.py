"""Every name, flag and key that the newest release's docs show is still there."""

import json

import pytest

from tests.release.conftest import FIXTURES
from tests.release.observations import JSON_COMMANDS, RELEASES, key_paths
from tests.release.surface import public_names

DOCUMENTED = json.loads((FIXTURES / "interface.json").read_bytes())


@pytest.fixture
def release():
    return RELEASES[-1]


def test_every_name_parameter_and_flag_remains():
    assert sorted(set(DOCUMENTED["names"]) - public_names()) == []


def test_every_import_works():
    assert "from converter.traces import Recorder" in DOCUMENTED["imports"]
    for line in DOCUMENTED["imports"]:
        exec(line, {})


def test_every_json_key_remains(project, run, expected):
    for line in JSON_COMMANDS:
        printed = json.loads(run(*line.format(**expected["subjects"]).split(), "--json").stdout)
        assert sorted(set(DOCUMENTED["json_keys"][line]) - key_paths(printed)) == [], line


def test_every_exported_column_remains(project, run):
    columns = run("export").stdout.splitlines()[0].split(",")
    assert [column for column in DOCUMENTED["export_columns"] if column not in columns] == []
