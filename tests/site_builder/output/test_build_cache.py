import os
import random

import pytest

from site_builder import build_site, code_version
from tests.support import PROJECT, digests, write_run


def test_the_code_version_covers_every_module_that_shapes_a_pack():
    wanted = {file for package in ("evalpress", "site_builder") for file in (PROJECT / package).rglob("*.py")}
    assert set(code_version.code_files()) == wanted


def test_an_edited_module_changes_the_code_version(tmp_path, monkeypatch):
    (module := tmp_path / "module.py").write_text("one = 1")
    monkeypatch.setattr(code_version, "code_files", lambda: [module])
    before = code_version.code_version.__wrapped__()
    module.write_text("one = 1.0")
    assert code_version.code_version.__wrapped__() != before


@pytest.mark.parametrize("part", ["built", "rows", "loans", "half", "source", "rendered", "scripts"])
def test_a_damaged_cache_file_is_built_again(part, run, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", os.fspath(tmp_path / "cache"))
    run("build", PROJECT / "sample_results")
    site, chance = digests(tmp_path / "eval-site"), random.Random(part)
    files = sorted(tmp_path.glob(f"cache/builds/*/*.{part}"))
    assert files
    for file in files:
        data = bytearray(file.read_bytes())
        for place in chance.sample(range(len(data)), 3):
            data[place] ^= 0x15
        file.write_bytes(data)
    run("build", PROJECT / "sample_results")
    assert digests(tmp_path / "eval-site") == site


def test_a_rotated_token_rebuilds_only_the_runs_that_hold_it(tmp_path, monkeypatch):
    tokens = ["first-session-value", "second-session-value", "third-session-value"]
    write_run(tmp_path / "root", "qa/clean", {"a": "passed"})
    write_run(tmp_path / "root", "qa/leaky", {"a": {"verdict": "errored", "error": f"refused {tokens[1]}"}})
    unchanged = []
    for number, token in enumerate([*tokens, tokens[0]]):
        monkeypatch.setenv("AWS_SESSION_TOKEN", token)
        unchanged.append(build_site(tmp_path / "root", tmp_path / "site").unchanged_snapshots)
        cold = build_site(tmp_path / "root", tmp_path / f"cold{number}", use_cache=False)
        assert digests(tmp_path / "site") == digests(cold.output)
        assert bool(cold.findings) == (token == tokens[1])
    assert unchanged == [0, 1, 1, 2]
