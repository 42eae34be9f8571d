"""Inputs that are too large, too deep, or of the wrong shape."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from converter import convert
from converter.inputs import limits, parsers, source
from converter.inputs.input_error import InputError
from converter.inputs.source import Source

FIXTURES = Path(__file__).parents[1] / "fixtures"
LM_EVAL = {"results": {"sums": {"acc": 0.5}}, "versions": {"sums": 1}, "config": {"model": "heron"}}


def test_a_document_over_the_limit_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(limits.MAX_DOCUMENT_BYTES + 1)
    monkeypatch.delattr(Source, "open")
    with pytest.raises(InputError, match="larger than 2 GB"):
        Source(tmp_path / "huge.json").json()


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce the limit.")
def test_running_out_of_memory_is_said(tmp_path):
    (tmp_path / "results.json").write_text(json.dumps(LM_EVAL)[:-1] + ', "rest": [' + "[[]]," * 4_000_000 + "0]}")
    limited = (
        "import resource, sys; from converter import convert; from converter.search import registry;"
        "registry.installed_formats();"
        "room = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize() + (400 << 20);"
        "resource.setrlimit(resource.RLIMIT_AS, (room, room)); import gc; gc.disable();"
        "print(*convert(*sys.argv[1:], format='lm-eval').errors)"
    )
    command = [sys.executable, "-c", limited, tmp_path / "results.json", tmp_path / "root"]
    assert "results.json: memory ran out" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"config": ["heron"]}, "config cannot be a list"),
        ({"n-samples": {"sums": {"original": "many"}}}, 'n-samples.sums.original cannot be "many"'),
        ({"n-samples": {"sums": {"original": None}}}, "n-samples.sums.original cannot be null"),
        ({"n-samples": {"sums": [3]}}, "n-samples.sums cannot be a list"),
        ({"group_subtasks": {"all": 3}}, "group_subtasks.all cannot be a number"),
        ({"n-samples": {"sums": {}}}, "'original' is missing"),
    ],
)
def test_a_refusal_names_the_field(fields, cause, tmp_path):
    (tmp_path / "results.json").write_text(json.dumps(LM_EVAL | fields))
    (error,) = convert(tmp_path / "results.json", tmp_path / "root").errors
    assert f"this is not what lm-eval writes ({cause})." in error


@pytest.mark.parametrize("ending", ["", "\n"])
def test_json_lines_are_nested_no_deeper_than_the_limit(ending, tmp_path):
    (tmp_path / "rows.jsonl").write_text("\n".join("[" * depth + "]" * depth for depth in (200, 201)) + ending)
    with pytest.raises(InputError, match="line 2: it is nested too deeply"):
        list(Source(tmp_path / "rows.jsonl").json_lines())


def stream_everything(monkeypatch):
    monkeypatch.setattr(source, "STREAMED_FROM", 10)
    monkeypatch.setattr(parsers, "_CHUNK", 50)


@pytest.mark.parametrize("harness", ["promptfoo", "inspect", "helm"])
def test_a_streamed_document_gives_the_same_runs(harness, tmp_path, monkeypatch):
    def stored(root):
        report = convert(FIXTURES / harness, root)
        folders = [root / snapshot.path for snapshot in report.snapshots]
        return report.errors, [[file.read_bytes() for file in sorted(each.rglob("*.json"))] for each in folders]

    whole = stored(tmp_path / "whole")
    stream_everything(monkeypatch)
    assert whole[1]
    assert stored(tmp_path / "streamed") == whole


def test_a_streamed_document_is_refused_wherever_it_is_cut(tmp_path, monkeypatch):
    stream_everything(monkeypatch)
    file, text = tmp_path / "log.json", '{"a": {"rows": [{"é": NaN}, 12345, "x"], "b": [1]},\n"c": null}'
    file.write_text(text, encoding="utf-16")
    assert str(list(Source(file).json("a.rows")["a"]["rows"])) == "[{'é': nan}, 12345, 'x']"
    for end in range(1, len(text)):
        file.write_text(text[:end], encoding="utf-8")
        with pytest.raises(InputError, match=r"log\.json, line"):
            Source(file).json("a.rows")
