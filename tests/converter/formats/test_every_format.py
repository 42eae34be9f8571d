"""The promises that hold for every converter, tried on each of its fixtures and on the corpus of real inputs."""

import gzip
import json
import random
import shutil
from collections import Counter

import pytest

from converter import convert
from converter.search.registry import installed_formats
from tests.converter.support import FIXTURES, convert_and_open, copy_of, fixture_cases
from tests.support import PROJECT, digests

BUILT_IN = [format for format in installed_formats() if format.is_built_in]
each_format = pytest.mark.parametrize("format", BUILT_IN, ids=lambda format: format.name)
each_fixture = pytest.mark.parametrize("case", fixture_cases(), ids=lambda case: f"{case.parent.name}/{case.name}")


def files_of(path):
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def test_every_converter_in_the_package_loads():
    modules = [path.stem for path in (PROJECT / "converter/formats").iterdir() if not path.name.startswith("_")]
    assert {format.name for format in BUILT_IN} == {name.replace("_", "-") for name in modules}


@each_format
def test_format_has_a_summary_a_page_and_fixtures(format):
    assert format.summary
    assert (PROJECT / "docs/formats" / f"{format.name}.md").is_file()
    assert any(case.parent == FIXTURES / format.name for case in fixture_cases())


@each_fixture
def test_fixture_converts_once_however_it_comes_again(case, tmp_path):
    root, inputs = tmp_path / "root", digests(case.parent)
    results = convert_and_open(case, root)
    assert {each.format for each in results.report.inputs} == {case.parent.name}
    assert results.snapshots
    written = digests(root)
    assert not any(str(PROJECT).encode() in (root / name).read_bytes() for name in written if name[0] != ".")

    moved = copy_of(case, tmp_path / "elsewhere")
    archive = shutil.make_archive(tmp_path / "artifact", "zip", moved.parent)
    for again in (case, moved, archive):
        assert {snapshot.action for snapshot in convert_and_open(again, root).report.snapshots} == {"unchanged"}
    assert digests(root) == written
    assert digests(case.parent) == inputs


@each_fixture
def test_gzipped_fixture_gives_the_same_attempts(case, tmp_path):
    copy = copy_of(case, tmp_path / "packed")
    for file in files_of(copy):
        if file.suffix != ".gz":
            file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
            file.unlink()
    packed = copy if copy.exists() else copy.with_name(f"{copy.name}.gz")

    def attempts(path, root):
        found = convert_and_open(path, tmp_path / root, started_at="2026-03-01").attempts()
        return sorted(((attempt.locator, attempt.verdict, attempt.events()) for attempt in found), key=str)

    assert attempts(packed, "from-gzip") == attempts(case, "from-plain")


@each_fixture
@pytest.mark.parametrize("damage", ["emptied", "cut", "garbled"])
def test_damaged_fixture_converts_or_fails_cleanly(case, damage, tmp_path):
    chance = random.Random(f"{case.name} {damage}")
    copy = copy_of(case, tmp_path / "damaged")
    file = chance.choice(files_of(copy))
    data = file.read_bytes()
    at = chance.randrange(len(data) + 1)
    file.write_bytes({"emptied": b"", "cut": data[:at], "garbled": data[:at] + b'"}]<\xff' + data[at + 5 :]}[damage])

    report = convert(copy, tmp_path / "root")

    assert report.snapshots or report.errors
    assert all(error.startswith(str(copy.parent)) for error in report.errors), report.errors
    assert (tmp_path / "root").exists() == bool(report.snapshots)


def counts_of(results):
    rows = [row for snapshot in results.snapshots for row in snapshot.rows]
    counts = Counter(row.outcome for row in rows)
    counts.update(experiments=len(results.experiments), snapshots=len(results.snapshots), attempts=len(rows))
    counts.update(input_tokens=sum(row.input_tokens or 0 for row in rows))
    counts.update(output_tokens=sum(row.output_tokens or 0 for row in rows))
    for experiment in results.experiments.values():
        sizes = [snapshot.known_eval_count for snapshot in experiment.snapshots]
        counts["evals"] += len({row.id for snapshot in experiment.snapshots for row in snapshot.rows})
        counts["known_evals"] += max(len(experiment.known_eval_ids), *sizes)
    return counts


@each_format
def test_real_inputs_give_their_known_counts_and_convert_only_once(format, shared, tmp_path):
    listing = shared / "corpus" / format.name / "expected.json"
    if not listing.is_file():
        pytest.skip(f"the corpus has no folder for {format.name}")
    for number, case in enumerate(json.loads(listing.read_bytes())["cases"]):
        path, root = listing.parent / case["input"], tmp_path / str(number)
        counts = counts_of(convert_and_open(path, root))
        expected = {name: value for name, value in case.items() if type(value) is int}
        assert {name: counts[name] for name in expected} == expected, case["input"]
        written = digests(root)
        convert_and_open(path, root)
        assert digests(root) == written, case["input"]
