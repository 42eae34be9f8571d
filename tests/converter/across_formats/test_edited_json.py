"""A harness's JSON, after a script or an editor has written it again."""

import json
import re

import pytest

from tests.converter.support import FIXTURES, convert_and_open, copy_of, error_of

JUDGEMENTS = "model_judgment/lark-3_single.jsonl"


def with_points(text):
    return re.sub(r'("(?:doc|example|question|group)_id": ?\d+)', r"\1.0", text)


def attempts(inputs, root):
    return sorted((it.experiment_id, *it.row[:3], it.row.question) for it in convert_and_open(inputs, root).attempts())


@pytest.mark.parametrize(
    ("fixture", "file", "edit"),
    [
        ("lmms-eval/acme__heron-vl", "*_birds.jsonl", with_points),
        ("verifiers/riddles", "results.jsonl", with_points),
        ("evalscope/20260301_080000", "reviews/*/*", with_points),
        ("mt-bench/mt_bench", JUDGEMENTS, with_points),
        ("mt-bench/mt_bench", "question.jsonl", lambda text: re.sub(r'(_id": )(\d+)', r'\1"\2"', text)),
        ("mt-bench/mt_bench", JUDGEMENTS, lambda text: json.dumps(list(map(json.loads, text.splitlines())))),
        ("evalplus", "*.json", lambda text: text.replace('"pass"', '"PASS"')),
    ],
)
def test_it_gives_the_same_attempts(tmp_path, fixture, file, edit):
    (edited,) = (copy := copy_of(fixture, tmp_path)).glob(file)
    assert edit(edited.read_text()) != edited.read_text()
    edited.write_text(edit(edited.read_text()))
    assert attempts(copy, tmp_path / "edited") == attempts(FIXTURES / fixture, tmp_path / "clean")


@pytest.mark.parametrize(
    ("fixture", "file"), [("verifiers/riddles", "metadata.json"), ("mteb/acme__embed-1", "r1/STS17.json")]
)
def test_a_run_with_a_damaged_file_is_not_read_without_it(tmp_path, fixture, file):
    damaged = (copy := copy_of(fixture, tmp_path)) / file
    damaged.write_text(f"// Checked\n{damaged.read_text()}")
    assert f"{damaged}, line 1" in error_of(copy, tmp_path / "root")
