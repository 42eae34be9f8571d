import importlib
import json
import lzma
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
import zstandard

from evalpress import open_results
from tests.converter.rows import SCRIPT, row, write_rows
from tests.converter.support import FIXTURES, attempts_by_id, fixture_cases
from tests.support import PROJECT, digests

EXAMPLES = PROJECT / "examples"


def evalpress(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "evalpress", *arguments], capture_output=True, text=True, **options)


def test_the_example_converter(run):
    result = run("convert", EXAMPLES / "quiz", "--from", EXAMPLES / "quiz_converter.py")
    assert result.stdout.splitlines()[1].split() == [
        "added", "capitals/acme-heron-1", "2026-03-01", "08:00", "quiz-converter", "3", "2", "1"
    ]  # fmt: skip
    assert result.stdout.endswith("eval-results: 1 run added.\nNext: evalpress view eval-results\n")
    (snapshot,) = open_results("eval-results").snapshots
    wrong = attempts_by_id(snapshot)["australia"]
    assert (wrong.row.reason, wrong.events()[1]["text"]) == ("correct: expected Canberra", "Sydney")
    assert "laos" in snapshot.known_eval_ids


def test_a_narrow_terminal_gets_whole_experiment_ids(run):
    narrow = {"TTY_COMPATIBLE": "1", "FORCE_COLOR": "1", "COLUMNS": "80", "TERM": "xterm"}
    result = run("convert", EXAMPLES / "quiz", "--from", EXAMPLES / "quiz_converter.py", env=narrow)
    assert result.stdout.splitlines()[:2] == [
        "added capitals/acme-heron-1",
        "  2026-03-01 08:00 UTC  quiz-converter  2 passed, 1 failed",
    ]


def test_the_page_shows_the_example_converter_as_it_is():
    code = (EXAMPLES / "quiz_converter.py").read_text().split('"""\n\n')[1]
    assert code in (EXAMPLES.parent / "docs/writing-a-converter.md").read_text()


def test_the_example_on_the_writer_alone(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "write_results.py", tmp_path], check=True, capture_output=True)
    (snapshot,) = open_results(tmp_path).snapshots
    assert (snapshot.completed_at, len(snapshot.known_eval_ids)) == ("2026-03-01T08:05:00.000Z", 3)
    assert [attempt.verdict for attempt in snapshot.attempts] == ["passed", "failed"]


def test_an_installed_package_adds_a_format_and_a_broken_one_stops_nothing(tmp_path):
    shutil.copy(EXAMPLES / "quiz_converter.py", tmp_path)
    metadata = tmp_path / "quiz_tools-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: quiz-tools\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[evalpress.converters]\nquiz = quiz_converter\nbroken = not_there\n")
    installed = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    listed = evalpress("formats", **installed)
    assert "(from quiz-tools)" in listed.stdout
    assert "The converter broken of quiz-tools could not be loaded" in listed.stderr
    report = json.loads(evalpress("convert", EXAMPLES / "quiz", "--json", **installed).stdout)
    assert [(each["format"], each["snapshots"][0]["attempts"]) for each in report["inputs"]] == [("quiz", 3)]


def test_formats_lists_each_with_its_summary(run):
    listed = {each["name"]: each["summary"] for each in json.loads(run("formats", "--json").stdout)}
    assert listed["niceeval"] in run("formats").stdout


def test_a_folder_may_mix_every_format(run, tmp_path):
    cases = {case.parent.name: case for case in fixture_cases()}
    for name, case in cases.items():
        (tmp_path / "old" / name).mkdir(parents=True)
        (shutil.copytree if case.is_dir() else shutil.copy)(case, tmp_path / "old" / name / case.name)
    (tmp_path / "old/package.json").write_text('{"name": "site", "version": "1.0.0"}')
    result = run("convert", "old", "--json")
    report = json.loads(result.stdout)
    assert {each["format"] for each in report["inputs"]} == set(cases)
    assert "old/package.json" in report["unrecognised"]
    assert result.stderr.count("Passed over") == 1


def test_a_bad_input_does_not_stop_the_others(run, tmp_path):
    (tmp_path / "empty.json").touch()
    (tmp_path / "cut.json").write_text('{\n"a": [1,')
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "nothing").mkdir()
    inputs = ["empty.json", "cut.json", "photo.png", "nothing", "missing", FIXTURES / "niceeval/unversioned"]
    result = run("convert", *inputs, exit_code=1)
    assert [line.split(".  ")[0].split(". ")[0] for line in result.stderr.splitlines()] == [
        "Error: empty.json: the file is empty",
        "Error: cut.json, line 2: the JSON is cut off",
        "Error: photo.png: its content is not in a format that we know",
        "Error: nothing: it holds no eval results in a format that we know",
        "Error: missing: there is no such file or folder.",
    ]
    assert "1 run added, 5 inputs failed" in result.stdout


def test_a_dry_run_reports_what_a_real_one_does_and_writes_nothing(run, tmp_path):
    def actions(*flags):
        report = json.loads(run("convert", "in", "--from", SCRIPT, "--json", *flags).stdout)
        return [
            (snapshot["action"], snapshot["startedAt"]) for each in report["inputs"] for snapshot in each["snapshots"]
        ]

    for name, verdict in [("a", "passed"), ("b", "failed"), ("c", "passed")]:
        write_rows(tmp_path / f"in/{name}.jsonl", row("x", verdict))
    rehearsed = actions("--dry-run")
    assert not (tmp_path / "eval-results").exists()
    assert rehearsed == actions()
    before = digests(tmp_path)
    assert actions("--dry-run", "--model", "m")[0][0] == "replaced"
    assert digests(tmp_path) == before


def test_settings_give_the_root_and_prices_and_a_script_its_options(run, tmp_path):
    (tmp_path / "evalpress.toml").write_text('root = "kept"\n[prices.mine]\ninput = 2\noutput = 4\n')
    (tmp_path / "ids.txt").write_text("a\nb\n")
    usage = {"usage": {"inputTokens": 500_000, "outputTokens": 0}}
    write_rows(tmp_path / "rows.jsonl", row("a", model="mine", part="p", fields=usage))
    run(
        "convert", "rows.jsonl", f"--from={SCRIPT}", "--estimate-cost", "--known-evals", "ids.txt", "--split-by", "part"
    )
    (snapshot,) = open_results("kept").snapshots
    assert (snapshot.experiment_id, snapshot.known_eval_ids) == ("bench/mine-p", ["a", "b"])
    assert snapshot.attempts[0].record["estimatedCostUSD"] == 1


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--from", "nicevall"], "Did you mean niceeval?"),
        (["--from", "gone.py"], "no script gone.py"),
        (["--timezone", "Mars/Olympus"], "is not a time zone"),
        (["--started-at", "soon"], "is not a time"),
        (["--started-at", "2026-02-02", "--completed-at", "2026-01-01"], "earlier than"),
        (["--experiment", " "], "is empty"),
        (["--pass-threshold", "nan"], "finite"),
        (["--encoding", "rot13"], "is not an encoding"),
    ],
)
def test_a_wrong_call_exits_with_2(flags, expected, run):
    assert expected in run("convert", ".", *flags, exit_code=2).stderr


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = 1\nimport not_there\n", "ModuleNotFoundError: No module named 'not_there' (mine.py, line 2)"),
        ("", "no function"),
    ],
)
def test_a_broken_script_is_explained(code, expected, run, tmp_path):
    (tmp_path / "mine.py").write_text(code)
    assert expected in run("convert", ".", "--from", "mine.py", exit_code=1).stderr


def test_an_edited_script_converts_again(run, tmp_path):
    code = (
        "def convert(source, run):\n"
        "    run.snapshot(experiment_id='a/b', agent='x').write_attempt({'id': 'a', 'verdict': 'passed'})\n"
    )
    (tmp_path / "log.txt").write_text("anything")
    for verdict in ("passed", "failed"):
        (tmp_path / "mine.py").write_text(code.replace("passed", verdict))
        run("convert", "log.txt", "--from", "mine.py")
        assert [attempt.verdict for attempt in open_results("eval-results").attempts()] == [verdict]


@pytest.mark.posix
def test_a_kill_while_writing_leaves_no_part_of_a_snapshot(run, tmp_path):
    write_rows(tmp_path / "rows.jsonl", *(row(str(number)) for number in range(20)))
    code = (
        "import os, signal, converter\n"
        "def die(written, read): written == 10 and os.kill(os.getpid(), signal.SIGKILL)\n"
        f"converter.convert('rows.jsonl', 'eval-results', format={SCRIPT!r}, progress=die)"
    )
    killed = subprocess.run([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert killed.returncode == -signal.SIGKILL
    results = open_results("eval-results")
    assert (results.snapshots, results.skipped) == ([], [])
    run("convert", "rows.jsonl", "--from", SCRIPT)
    assert len(list((tmp_path / "eval-results").rglob("result.json"))) == 20


def test_users_text_cannot_drive_the_terminal(run, tmp_path):
    write_rows(tmp_path / "rows.jsonl", row("a", model="\x1b]0;title\x07[red]m"))
    assert "bench/[red]m" in run("convert", "rows.jsonl", "--from", SCRIPT, color=True).stdout


DECLARE = "def convert(source, run):\n    it = run.snapshot(experiment_id='a/b', agent='c', started_at='2026-03-01')\n"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{DECLARE}    it.write_attempt({{}})", "an attempt has no id (mine.py, line 3)"),
        (f"{DECLARE}    it.write_attempt({{'id': 'a'}}, scores={{'f1': 1}})", "scores must be a list of Score"),
        (f"{DECLARE}    raise SystemExit(0)", "in.txt: the converter mine raised SystemExit"),
        (f"{DECLARE}    yield {{}}", "must be a plain function"),
        ("raise SystemExit(0)", "could not be loaded: SystemExit: 0 (mine.py, line 1)"),
    ],
)
def test_a_slip_in_a_users_converter_is_explained(script, expected, run, tmp_path):
    (tmp_path / "mine.py").write_text(script)
    (tmp_path / "in.txt").write_text("a")
    assert expected in run("convert", "in.txt", "--from", "mine.py", exit_code=1).stderr
    assert not (tmp_path / "eval-results").exists()


@pytest.mark.parametrize(
    ("name", "members", "expected"),
    [("one.zip", ["a.txt"], "a.txt"), ("two.zip", ["a.txt", "b.txt"], "two"), ("book.ods", ["a.xml"], "book.ods")],
)
def test_a_script_without_detect_gets_what_a_zip_file_stands_for(name, members, expected, run, tmp_path):
    (tmp_path / "mine.py").write_text(f"print(1)\n{DECLARE}    print(2)\n    it.write_attempt({{'id': source.name}})")
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        for member in members:
            archive.writestr(member, "text")
    assert json.loads(run("convert", name, "--from", "mine.py", "--json").stdout)["unrecognised"] == []
    assert list(attempts_by_id(open_results("eval-results"))) == [expected]


def test_a_file_that_cannot_be_read_gets_its_real_cause(run, tmp_path):
    (tmp_path / "rows.csv.xz").write_bytes(lzma.compress(b"id,passed"))
    (tmp_path / "rows.csv.zst").write_bytes(zstandard.compress(b"id,passed"))
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.writestr("cut.json", '{"a": [1,')
    errors = run("convert", "rows.csv.xz", "rows.csv.zst", "run.zip", exit_code=1).stderr
    for cause in ("compressed with xz", "compressed with zstd", "run.zip/cut.json, line 1: the JSON is cut off"):
        assert cause in errors
    wrong = run("convert", EXAMPLES / "quiz/run-41.jsonl", "--from", "junit", exit_code=1)
    assert "--from may name the wrong format" in wrong.stderr


@pytest.mark.parametrize("package", ["converter", "converter.authoring", "converter.traces", "converter.transcripts"])
def test_every_public_name_exists_and_is_documented(package):
    pages = ("python-api", "converter-api", "tracing-api")
    words = set(re.findall(r"\w+", "".join((EXAMPLES.parent / f"docs/{page}.md").read_text() for page in pages)))
    module = importlib.import_module(package)
    assert [name for name in module.__all__ if name not in words or not hasattr(module, name)] == []
