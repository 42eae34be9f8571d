import os
import random

import pytest

from site_builder import code_version
from tests.support import PROJECT, digests


def test_the_code_version_covers_every_module_that_shapes_a_pack():
    wanted = {file for package in ("evalpress", "site_builder") for file in (PROJECT / package).rglob("*.py")}
    assert set(code_version.code_files()) == wanted


def test_an_edited_module_changes_the_code_version(tmp_path, monkeypatch):
    (module := tmp_path / "module.py").write_text("one = 1")
    monkeypatch.setattr(code_version, "code_files", lambda: [module])
    before = code_version.code_version.__wrapped__()
    module.write_text("one = 1.0")
    assert code_version.code_version.__wrapped__() != before


@pytest.mark.parametrize("part", ["built", "rows", "loans", "half", "source", "pages", "templates"])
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
