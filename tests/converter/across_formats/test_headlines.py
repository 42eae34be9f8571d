"""The totals that each harness reported in the corpus come out of `export --totals`."""

import json
import math
from statistics import fmean

import pytest
from click.testing import CliRunner

from converter.search.registry import installed_formats
from evalpress.cli import cli
from tests.converter.support import convert_and_open


def figures_for(name, rows):
    """The exported figures that a headline's name can stand for."""
    if name in ("resolved_instances", "total_instances"):  # Counts are exported as a rate and its n.
        rates = [row for row in rows if row["measure"] == "resolved_rate"]
        return [row["n"] * (row["value"] if name == "resolved_instances" else 1) for row in rates]
    if name == "pass_rate":  # promptfoo's is over all its columns, which are of one size.
        return [fmean(row["value"] for row in rows if (row["measure"], row["source"]) == (name, "attempts"))]
    reported = [row for row in rows if row["source"] == "reported"]
    named = [row for row in reported if row["measure"] in name]
    return [row["value"] for row in named or reported or rows]


@pytest.mark.parametrize("format", [each.name for each in installed_formats() if each.is_built_in])
def test_headlines_are_exported(format, shared, tmp_path):
    listing = shared / "corpus" / format / "expected.json"
    cases = json.loads(listing.read_bytes())["cases"] if listing.is_file() else []
    if not (cases := [case for case in cases if case.get("headline")]):
        pytest.skip(f"the corpus has no totals of {format}")
    missing = []
    for number, case in enumerate(cases):
        root = tmp_path / str(number)
        convert_and_open(listing.parent / case["input"], root)
        exported = CliRunner().invoke(cli, ["export", "--root", str(root), "--totals", "--format", "jsonl"])
        assert exported.exit_code == 0, exported.output
        rows = [json.loads(line) for line in exported.stdout.splitlines()]
        for name, value in case["headline"].items():
            if not any(math.isclose(found, value, abs_tol=1e-6) for found in figures_for(name, rows)):
                missing.append((case["input"], name, value))
    assert not missing
