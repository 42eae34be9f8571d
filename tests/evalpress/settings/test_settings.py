import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalpress.settings import Settings, SettingsError, find_root, load_settings
from evalpress.settings.editing import set_value
from evalpress.settings.keys import RULES
from tests.support import PROJECT

FILE = """\
# Our evals.
title = "Évals"  # shown on every page
notes = '''
[site]
root = "not a key"
'''

[masking]
patterns = [
  'corp-\\d+',  # staff numbers
]

[prices."gpt-4.1"]
input = 2
output = 8.5
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="evalpress.toml"):
    Path(name).write_bytes(text.encode())


def listed(run, *options):
    return json.loads(run("config", "--json", *options).stdout)


def test_without_a_file_the_defaults_apply_and_masking_is_on():
    assert load_settings() == Settings()
    assert load_settings().masking.enabled
    assert find_root(None, load_settings()) == Path("eval-results")


def test_a_flag_wins_over_our_file_which_wins_over_pyproject(run):
    write('[tool.evalpress]\nroot = "a"\ntitle = "A"\nmasking.patterns = ["x+"]\n', "pyproject.toml")
    write('\nroot = "b"\ntitle = "B"\n')
    settings = listed(run, "--root", "c")
    assert settings["root"] == {"value": "c", "source": "--root"}
    assert settings["title"] == {"value": "B", "source": "evalpress.toml, line 3"}
    assert settings["masking.patterns"] == {"value": ["x+"], "source": "pyproject.toml, line 4"}
    assert settings["publish.branch"] == {"value": "gh-pages", "source": "default"}
    assert 'title = "B"' in run("config").stdout


def test_paths_are_relative_to_the_file_from_any_folder_below(tmp_path):
    write('[site]\ncss = ["a.css"]\n')
    (deep := tmp_path / "x" / "y").mkdir(parents=True)
    (deep / "pyproject.toml").write_text("this is [ broken, and not ours")
    settings = load_settings(deep)
    assert (settings.root.resolve(), settings.site.css[0].resolve()) == (tmp_path / "eval-results", tmp_path / "a.css")
    assert pickle.loads(pickle.dumps(settings)) == settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_people_save_it_is_read_and_kept_that_way(run, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    Path("evalpress.toml").write_bytes(saved(FILE))
    settings = load_settings()
    assert (settings.title, settings.masking.patterns) == ("Évals", ("corp-\\d+",))
    assert (settings.notes, settings.prices["gpt-4.1"].output) == ('[site]\nroot = "not a key"\n', 8.5)
    assert listed(run)['prices."gpt-4.1".output']["source"] == "evalpress.toml, line 15"
    run("config", "set", "title", "Ours")
    assert Path("evalpress.toml").read_bytes() == saved(FILE.replace("Évals", "Ours"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('title = "a"\nnotes = \n', "line 2: this is not valid TOML"),
        ('title = "a"\ntitle = "b"\n', "line 2: this is not valid TOML"),
        ('\nnotes = """never closed\n', "line 2: this is not valid TOML"),
        ("[masking]\n\npaterns = []\n", "line 3: masking.paterns is not a setting. The nearest is masking.patterns"),
        ("[maskng]\nenabled = true\n", "line 1: maskng.enabled is not a setting. The nearest is masking.enabled"),
        ("[site]\nshare-pages = true\n", "The nearest is site.share_pages"),
        ('[site]\ntitle = "a"\n', "The nearest is title"),
        ("[prices.gpt-4.1]\ninput = 1\n", 'The nearest is prices."gpt-4.1".input'),
        ('[masking]\nenabled = "false"\n', 'line 2: masking.enabled must be true or false, not "false"'),
        ("masking = false\n", "line 1: masking must be a table"),
        ('masking.patterns = ["a", "("]\n', '"(" does not fit'),
        (r'masking.patterns = ["\bacme"]', "does not fit. Between double quotes a backslash"),
        (r'masking.patterns = ["acme\d"]', "in 'single quotes'"),
        (r'root = "C:\temp"', "in 'single quotes'"),
        ('title =\N{NO-BREAK SPACE}"a"\n', "a no-break or other special space"),
        ("title = “a”\n", "Use straight quotes"),
        ('title = "a"\rnotes = "b"\r', "LF or CRLF"),
        ('masking.patterns = "a"\n', "must be a list"),
        ("restore_points.ordinary = true\n", "must be a whole number from 1"),
        ("prices.m.input = nan\n", "must be a number of US dollars"),
        ('publish.prefix = "a/../.."\n', "must be a folder inside the branch"),
        ("a = " + "[" * 5000, "evalpress.toml"),
    ],
)
def test_a_fault_stops_the_command_and_names_its_place(run, text, expected):
    write(text)
    assert expected in run("history", exit_code=1).stderr


@pytest.mark.parametrize("table", ["evalpress", "tool.evalpres", "tool.Eval-Press"])
def test_a_misspelt_table_in_pyproject_is_an_error(run, table):
    write(f'[project]\ndependencies = ["evalpress"]\n[{table}.masking]\npatterns = ["a"]\n', "pyproject.toml")
    assert f"line 3: [{table}] is not read. The nearest is [tool.evalpress]" in run("config", exit_code=1).stderr
    write('[project]\ndependencies = ["evalpress"]\n[tool.uv.sources]\nevalpress = {path = "."}\n', "pyproject.toml")
    assert load_settings() == Settings()


def test_a_broken_pyproject_that_names_us_is_an_error():
    write("[tool.evalpress]\nmasking.enabled = yes\n", "pyproject.toml")
    with pytest.raises(SettingsError, match=r"pyproject\.toml, line 2"):
        load_settings()


@pytest.mark.parametrize(
    ("key", "words", "value"),
    [
        ("title", ["2026"], "2026"),
        ("title", ["-- draft --"], "-- draft --"),
        ("masking.enabled", ["False"], False),
        ("restore_points.ordinary", ["7"], 7),
        ("site.artifacts", ["events", "diff"], ["events", "diff"]),
        ("site.artifacts", ["events,diff"], ["events", "diff"]),
        ("site.artifacts", ["[]"], []),
        ("masking.patterns", ["x{2,3}"], ["x{2,3}"]),
        ("masking.patterns", ["[123]"], ["[123]"]),
        ('prices."gpt-4.1".cache_read', ["0.5"], 0.5),
        ('experiments."qa/v1.2".title', ["T"], "T"),
    ],
)
@pytest.mark.parametrize("name", ["evalpress.toml", "pyproject.toml"])
def test_set_writes_a_typed_value_and_keeps_comments(run, name, key, words, value):
    own = name == "evalpress.toml"
    write(FILE if own else "# Our evals.\n[tool.evalpress]\nsite = {share_pages = true}\n[tool.b]\nc = 1\n", name)
    comments = [line.partition("#")[2] for line in Path(name).read_text().splitlines() if "#" in line]
    run("config", "set", key.replace('"', ""), *words)
    assert listed(run)[key]["value"] == value
    assert [path.name for path in Path().iterdir()] == [name]
    assert all(comment in Path(name).read_text() for comment in comments if "staff" not in comment)


@pytest.mark.parametrize(
    "words",
    [
        ("restore_points.protective", "0"),
        ("masking.enabled", "maybe"),
        ("site.keep_artifacts", "soon"),
        ("site.artifacts", "pictures"),
        ("publish.branch", "a b"),
        ("base_url", "javascript:alert(1)"),
        ("title", "a", "b"),
        ("titel", "a"),
        ("site", "a"),
    ],
)
def test_set_refuses_a_wrong_value_and_leaves_the_file(run, words):
    write(FILE)
    assert words[0] in run("config", "set", *words, exit_code=1).stderr
    assert Path("evalpress.toml").read_text() == FILE


@pytest.mark.posix
def test_set_mends_a_wrong_value_and_keeps_a_private_file_private(run):
    write("locale = 3\n")
    Path("evalpress.toml").chmod(0o600)
    run("config", "set", "locale", "zh-CN")
    assert run("config", "get", "locale").stdout == "zh-CN\n"
    assert Path("evalpress.toml").stat().st_mode & 0o777 == 0o600


def test_unset_brings_the_default_back(run):
    run("config", "set", "masking.enabled", "false")
    run("config", "unset", "masking.enabled")
    assert run("config", "get", "masking.enabled").stdout == "true\n"


@given(name=st.text(min_size=1), notes=st.text())
def test_any_text_is_read_back_as_it_was_set(name, notes):
    write(FILE)
    set_value(("experiments", name, "notes"), (notes,))
    assert load_settings().experiments[name].notes == notes


def test_every_key_has_a_field_and_a_line_in_the_docs(run):
    write(
        "".join(f"{name}.NAME.title = 'a'\n" for name in ("experiments", "groups", "measures", "models"))
        + "prices.NAME.input = 1\nsuites.NAME.weight = 'equal'"
    )
    keys = {key.replace("*", "NAME") for key in RULES}
    assert set(listed(run)) == keys
    page = (PROJECT / "docs" / "settings.md").read_text()
    assert [key for key in keys if f"`{key}`" not in page] == []


def test_loading_imports_nothing_heavy():
    write(FILE)
    script = "import sys, evalpress.settings as s; s.load_settings(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"pydantic", "tomlkit", "rich"}.isdisjoint(modules)
