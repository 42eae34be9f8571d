"""Writes fixtures/COMMIT/ with a released commit's code. They record a promise, so make them again only to add to them.

mkdir ../33275dc && git archive 33275dc | tar x -C ../33275dc
python tests/release/make.py ../33275dc
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RELEASED = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(RELEASED))

from observations import JSON_COMMANDS, PASSWORD, RELEASES, attempts_in, git, key_paths  # noqa: E402
from surface import public_names  # noqa: E402

FINISHED = (
    "agent-eval/results", "deepeval/traced", "harbor/job", "inspect/relay.eval", "junit/pytest.xml", "lm-eval/run",
    "niceeval/version-2", "promptfoo/v3.json", "pydantic-evals/report-2026-03-01.json", "swebench/run",
    "table/quiz.csv", "terminal-bench/run",
)  # fmt: skip
# The first is known by its harness's run id, and the second only by its content.
GROWING = ("openai-evals/graded.jsonl", "sums/2026-03-01.jsonl")
SETTINGS = r"""# Made-up settings, with every table that both releases know.
root = "kept"
title = "Released evals"
notes = "Written by **the release**."
locale = "en"
base_url = "https://example.com/evals/"

[site]
output = "site"
css = []
share_pages = true
artifacts = ["events", "trace", "o11y", "agent-setup", "diff", "sources"]
keep_artifacts = "50y"

[experiments."{experiment}"]
title = "A title of its own"
notes = "Notes of its own."

[masking]
enabled = true
patterns = ['ACME-\d{{8}}']
fail_on_secret = false

[publish]
remote = "origin"
branch = "gh-pages"
results_branch = "runs"
host = "github"

[prices."made-up-1"]
input = 0.4
output = 1.6
cache_read = 0.1
cache_write = 0.5

[restore_points]
ordinary = 40
protective = 10
"""


def evalpress(line, cwd):
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(RELEASED), "HOME": str(cwd.parent)}
    environment |= {"EVALPRESS_PASSWORD": PASSWORD} if "--encrypt" in line else {}
    command = [sys.executable, "-m", "evalpress", *line.split()]
    return subprocess.run(command, cwd=cwd, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy_inputs(project):
    for name in (*FINISHED, GROWING[0]):
        source, target = RELEASED / "tests/converter/fixtures" / name, project / "logs" / name
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
    rows = ({"id": f"sum-{n}", "model": "made-up-1", "output": str(n + n), "passed": n % 3 > 0} for n in range(8))
    (project / "logs/sums").mkdir()
    (project / "logs" / GROWING[1]).write_text("".join(json.dumps(row) + "\n" for row in rows))
    for name in GROWING:
        log, grown = project / "logs" / name, project / "grown" / name
        grown.parent.mkdir(parents=True)
        shutil.copy(log, grown)
        lines = log.read_bytes().splitlines(keepends=True)
        half = len(lines) // 2
        log.write_bytes(b"".join(lines[:half]) + lines[half][:20])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_made_up_inputs(project):
    # Undated folders are known by their digests, which took these leftovers in.
    for folder, case in (("logs/checks", "stays"), ("removed/checks-that-broke", "goes")):
        for name in ("A", "B"):
            report = f'<testsuite name="{name}"><testcase classname="{name}" name="{case}"/></testsuite>'
            write(project / folder / f"TEST-{name}.xml", report)
        write(project / folder / "._TEST-A.xml", "A made-up resource fork")
    write(project / "removed/2026-03-02.csv", "id,model,passed\nmistake,made-up-2,false\n")
    # Variants, checkpoints and differing settings of one model.
    (results,) = (project / "logs/lm-eval/run").glob("*/results_*.json")
    arguments = {"engine-a": "", "engine-b": "", "step100": ",revision=step100", "step200": ",revision=step200"}
    arguments |= {"q4": ",gguf_file=q4.gguf", "q8": ",gguf_file=q8.gguf"}
    for day, (folder, more) in enumerate(arguments.items(), 1):
        header, stamp = json.loads(results.read_bytes()), f"2026-03-0{day}T08-00-00.000000"
        header["config"]["model_args"] = f"pretrained=acme/heron-1b{more}"
        header["config"]["model_revision"] = folder if "revision" in more else "main"
        header["date"] = 1772265600 + day * 86400
        for key in ("results", "configs", "versions", "n-shot", "n-samples", "higher_is_better"):
            header[key] = {"sums": header[key]["sums"]}
        header["groups"], header["group_subtasks"] = {}, {"sums": []}
        write(project / f"straight/{folder}/results_{stamp}.json", json.dumps(header))
        (samples,) = results.parent.glob("samples_sums_*")
        write(project / f"straight/{folder}/samples_sums_{stamp}.jsonl", samples.read_text().partition("\n")[0] + "\n")


def is_shown(name, code):
    """Whether the docs' code has its last word, and that of a parameter's function."""
    words = re.findall(r"[\w-]+", re.sub(r"\(\d+:", "(", name))
    return {*words[-2 if "(" in name else -1 :]} <= code


def documented_interface(project, subjects):
    docs = "".join(page.read_text("utf-8") for page in (RELEASED / "README.md", *RELEASED.glob("docs/**/*.md")))
    code = set(re.findall(r"[\w-]+", " ".join(re.findall(r"```.*?```|`[^`\n]+`", docs, re.DOTALL))))
    printed = {line: json.loads(evalpress(f"{line.format(**subjects)} --json", project)) for line in JSON_COMMANDS}
    return {
        "names": [name for name in sorted(public_names()) if is_shown(name, code)],
        "imports": sorted({*re.findall(r"^ *(from (?:evalpress|converter|site_builder)\b.*)", docs, re.MULTILINE)}),
        "json_keys": {
            line: sorted(key for key in key_paths(value) if is_shown(key, code)) for line, value in printed.items()
        },
        "export_columns": [
            each for each in evalpress("export", project).splitlines()[0].split(",") if is_shown(each, code)
        ],
    }


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def make(scratch, fixtures):
    project, can_curate = scratch / "project", RELEASED.name != RELEASES[0]
    copy_inputs(project)
    write_made_up_inputs(project)
    for file in project.rglob("*"):  # An undated run starts at its file's time, which the archive must keep exactly.
        os.utime(file, (1772352000, 1772352000))
    if can_curate:
        evalpress("convert removed -o kept", project)
        for experiment in {each["experiment"] for each in attempts_in(project / "kept").values()}:
            evalpress(f"remove {experiment} --root kept", project)
    # The second conversion replaces a run of the first, which leaves aliases and a saved copy in its restore point.
    evalpress("convert logs/junit logs/sums -o kept --experiment first/", project)
    before = attempts_in(project / "kept")
    reviewed = [min(key for key, each in before.items() if (each["eval"] == "sum-1") == is_sum) for is_sum in (0, 1)]
    for locator in reviewed if can_curate else ():
        evalpress(f"annotate {locator} --note Checked --tag seen --root kept", project)
    evalpress("convert logs -o kept", project)
    attempts = attempts_in(project / "kept")
    locator, example = next((key, each) for key, each in sorted(attempts.items()) if each["verdict"] == "failed")
    subjects = {"locator": locator, "experiment": example["experiment"]}
    (project / "evalpress.toml").write_text(SETTINGS.format(**subjects))
    with tarfile.open(fixtures / "project.tar.xz", "w:xz") as archive:
        archive.add(project, "project", filter=without_owner)
    if RELEASED.name == RELEASES[-1]:
        interface = documented_interface(project, subjects)
        (fixtures.parent / "interface.json").write_text(json.dumps(interface, indent=1) + "\n")

    git("init", "--bare", "remote.git", cwd=scratch)
    git("init", cwd=project)
    git("remote", "add", "origin", scratch / "remote.git", cwd=project)
    evalpress("publish", project)
    (project / "evalpress.toml").rename(scratch / "set-aside.toml")  # It names the results branch.
    evalpress("publish straight --branch straight --share-pages", project)
    if can_curate:
        evalpress("publish logs/sums --branch private --encrypt", project)
    git("bundle", "create", fixtures / "published.bundle", "--branches", cwd=scratch / "remote.git")

    shutil.copytree(project / "grown", project / "logs", dirs_exist_ok=True)
    evalpress("convert logs -o kept", project)
    expected = {
        "subjects": subjects,
        "reviewed": reviewed if can_curate else [],
        "attempts": attempts,
        "attempts_before_the_last_change": before,
        "locators_when_grown": sorted(attempts_in(project / "kept")),
    }
    (fixtures / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


with tempfile.TemporaryDirectory() as folder:
    (HERE / "fixtures" / RELEASED.name).mkdir(parents=True, exist_ok=True)
    make(Path(folder), HERE / "fixtures" / RELEASED.name)
