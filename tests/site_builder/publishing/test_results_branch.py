import hashlib
import json
import re
import shutil
from itertools import count

import pytest

from evalpress import ResultsWriter, open_results
from evalpress.format import models
from site_builder.packs.locator_index import site_locators
from site_builder.packs.pack_store import decode_pack
from tests.site_builder.planted import api_key, noise, private_key
from tests.site_builder.publishing.remotes import add_run, git, publish_three_runs
from tests.support import PRODUCER, day, digests

KEEP_HISTORY = ("--results-branch", "results")


def kept_locators(remote):
    return sorted(attempt.locator for attempt in open_results(remote.clone("results")).attempts())


def live_locators(remote):
    site = remote.clone("gh-pages")
    return sorted(site_locators(lambda name: (site / name).read_bytes()))


def test_three_jobs_two_of_them_racing_lose_no_run(remote):
    locators, outputs = publish_three_runs(remote)
    assert kept_locators(remote) == live_locators(remote) == sorted(locators)
    assert any("Another job pushed first" in output for output in outputs)
    assert len(remote.commits()) == len(remote.commits("results")) == 3


def test_the_same_run_is_added_once_and_another_with_its_start_stays_apart(run, remote, checkout):
    first = add_run(checkout, 1)
    run("publish", *KEEP_HISTORY)
    tips = remote.tips()
    shutil.rmtree(checkout / "eval-results")
    assert "from the results branch alone" in run("publish", *KEEP_HISTORY).stderr
    add_run(checkout, 1)
    run("publish", *KEEP_HISTORY)
    assert remote.tips() == tips
    shutil.rmtree(checkout / "eval-results")
    add_run(checkout, 1, {"a": "failed"})
    for _ in range(2):
        run("publish", *KEEP_HISTORY)
    results = open_results(remote.clone("results"))
    assert [snapshot.attempts[0].verdict for snapshot in results.snapshots] == ["failed", "passed"]
    assert results.resolve(first).verdict == "passed"
    assert len(live_locators(remote)) == 2


def test_a_run_that_grew_replaces_itself_and_other_files_stay(run, remote, checkout):
    remote.put("results", {"README.md": "Results.\r\n", ".gitattributes": "* text eol=crlf\n", ".gitignore": "*.json"})
    theirs = remote.files("results")
    first = add_run(checkout, 1)
    run("publish", *KEEP_HISTORY)
    shutil.rmtree(checkout / "eval-results")
    add_run(checkout, 1, {"a": "passed", "b": "failed"})
    run("publish", *KEEP_HISTORY)
    assert first in kept_locators(remote) and len(kept_locators(remote)) == 2
    assert theirs.items() < remote.files("results").items()


def test_a_preview_stays_out_of_the_history_that_the_settings_name(run, remote, checkout):
    run("config", "set", "publish.results_branch", "results")
    add_run(checkout, 1)
    run("publish", "--prefix", "pr/1")
    assert "results" not in remote.tips()
    run("publish")
    assert "results" in remote.tips()


def test_a_branch_with_other_work_is_not_taken_for_results(run, remote, checkout):
    remote.put("results", {"src/app.py": ""})
    add_run(checkout, 1)
    before = remote.state(checkout)
    assert "holds no results, but other files: src/app.py" in run("publish", *KEEP_HISTORY, exit_code=1).stderr
    assert remote.state(checkout) == before


def test_a_remote_without_atomic_pushes_gets_both_branches(run, remote, checkout):
    git(remote.path, "config", "receive.advertiseAtomic", "false")
    locator = add_run(checkout, 1)
    run("publish", *KEEP_HISTORY)
    assert kept_locators(remote) == live_locators(remote) == [locator]


def plant(root, from_environment):
    """Writes a run with another secret in every field that takes text. Returns a telling part of each."""
    numbers = count()

    def key():
        return f"see {api_key(next(numbers))}"

    def data():
        return {key(): [key()], "password": noise(next(numbers), 40)}

    loc = {"file": key(), "line": 1}
    record = {
        "id": key(), "description": key(), "verdict": "failed", "error": key(), "skipReason": key(),
        "fingerprint": key(), "phases": [{"name": key(), "durationMs": 1}], "unknownField": data(),
        "assertions": [
            {"name": key(), "severity": "gate", "score": 0, "passed": False, "detail": key(), "evidence": key(),
             "group": key(), "loc": loc, "evalpress": {"compared": {"expected": data(), "actual": key()}}},
        ],
        "evalpress": {"input": key(), "target": key(), "answer": key(), "metadata": data(), "scores": {key(): 2},
                      "sourceKey": key(), "opponent": key(), "cluster": key()},
    }  # fmt: skip
    events = [
        {"type": "message", "role": "user", "text": f"**{key()}** {from_environment}", "loc": loc},
        {"type": "thinking", "text": key(), "evalpress": {"label": key(), "images": [key()], "parentCallId": key()}},
        {"type": "action.called", "callId": key(), "name": key(), "input": data()},
        {"type": "action.result", "callId": key(), "output": "x " * 300_000 + key(), "status": "completed"},
        {"type": "subagent.called", "callId": key(), "name": key(), "remoteUrl": key()},
        {"type": "subagent.completed", "callId": key(), "output": data(), "status": "failed"},
        {"type": "skill.loaded", "skill": key()},
        {"type": "input.requested", "request": {"prompt": key(), "input": data()}},
        {"type": "compaction", "reason": key()},
        {"type": "error", "message": key()},
        {"type": key(), "unknownField": key()},
    ]
    artifacts = {
        "events": events,
        "trace": [
            {"traceId": key(), "spanId": key(), "parentSpanId": key(), "name": key(), "startMs": 1, "endMs": 2,
             "attributes": data(),
             "evalpress": {"service": key(), "statusMessage": key(), "events": [data()], "links": [data()]}},
        ],
        "o11y": {
            "toolCalls": {key(): 1}, "filesRead": [key()], "filesModified": [key()], "errors": [key()],
            "shellCommands": [{"command": key()}], "webFetches": [{"url": key()}],
        },
        "agent_setup": {
            "skills": [key()], "nativePlugins": [key()], "pythonPlugins": [key()],
            "mcpServers": [{"name": key(), "command": key(), "args": [key()]}],
        },
        "diff": {"generatedFiles": {key(): key()}, "deletedFiles": [key()], "evalpress": {"patch": key()}},
        "sources": [{"path": f"{key()}.py", "content": f"# {key()}\nPEM = '''{private_key(1)}'''\nlast_line = 1\n"}],
        "extra": {"unpublished": noise("extra")},
    }  # fmt: skip
    with ResultsWriter(root, {**PRODUCER, "version": key(), "commit": key()}) as writer:
        snapshot = writer.snapshot(
            experiment_id=f"{key()}/{key()}", agent=key(), model=key(), name=key(), started_at=day(1),
            known_eval_ids=[key()], experiment={"flags": data(), "sandbox": key()},
            totals=[{"measure": key(), "benchmark": key(), "value": 1}], series=key(), step=1, labels={"engine": key()},
            suites=[{"name": key(), "benchmarks": [key()]}],
            evalpress={"reported": {key(): 1}, "reportedNote": key(), "source": {"format": key(), **data()},
                       "formerIds": [key()], "linkedAs": [key(), day(1)], "labelSources": {"file": {"engine": key()}},
                       "origin": {"commit": "abcdef1", "branch": key()}},
        )  # fmt: skip
        snapshot.write_attempt(record, **artifacts)
        snapshot.write_attempt({"id": key(), "verdict": "errored", "error": f"{key()} in /home/lovelace/app.py"})
    parts = [noise(number, 12) for number in range(next(numbers))]
    return [*parts, *private_key(1).splitlines()[1:3], from_environment, "lovelace"]


def all_text(folder):
    """Every name and file under a folder, with packs decoded."""
    files = [file for file in folder.rglob("*") if file.is_file() and ".git" not in file.parts]
    packs = [str(decode_pack(file.read_bytes())) for file in files if file.parent.name == "data"]
    return "\n".join([*map(str, digests(folder)), *(file.read_text() for file in files), *packs]).lower()


@pytest.fixture
def planted(checkout, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "quite ordinary words")
    return plant(checkout / "eval-results", "quite ordinary words")


def test_every_field_that_takes_text_has_a_planted_secret(checkout, planted):
    def note_fields(fields):
        holding.update(name for name, value in fields.items() if "sk-proj" in str(value))
        return fields

    holding = set()
    for file in (checkout / "eval-results").rglob("*.json"):
        json.loads(file.read_bytes(), object_hook=note_fields)
    records = [each for each in vars(models).values() if isinstance(each, type) and issubclass(each, models.Record)]
    fields = [(name, field) for record in records for name, field in record.model_fields.items()]
    texts = {field.alias or name for name, field in fields if re.search(r"\b(str|Any)\b", str(field.annotation))}
    of_fixed_form = {"startedAt", "completedAt", "trueStartedAt", "locator", "aliases", "artifactBase", "attached"}
    of_fixed_form |= {"knownBy", "carriesFrom", "alsoLinkedAs"}  # Digests, and what a copy leaves out.
    assert texts - holding <= of_fixed_form < texts


@pytest.mark.parametrize("flags", [(), (*KEEP_HISTORY, "--summary", "../summary.md")], ids=["site", "both"])
def test_planted_secrets_reach_no_branch(run, remote, checkout, planted, tmp_path, flags):
    (checkout / "eval-results/.evalpress").mkdir()
    (checkout / "eval-results/.evalpress/summary.json").write_text("{}")
    before = digests(checkout)
    output = run("publish", "--share-pages", *flags).output
    assert "Masked " in output and "API key" in output
    assert digests(checkout) == before
    texts = [output, git(remote.path, "log", "--all"), all_text(remote.clone("gh-pages"))]
    if flags:
        texts += [all_text(remote.clone("results")), (tmp_path / "summary.md").read_text()]
        assert not [path for path in remote.files("results") if "extra.json" in path or ".evalpress" in path]
    text = "\n".join(texts).lower()
    assert [secret for secret in (*planted, noise("extra"), str(tmp_path)) if secret.lower() in text] == []
    assert "last_line" in text and "evalpress-publish" not in text


def test_a_masked_run_keeps_its_locators_and_its_sources_are_hashed_again(run, remote, checkout, planted):
    run("publish", *KEEP_HISTORY)
    locators = sorted(attempt.locator for attempt in open_results(checkout / "eval-results").attempts())
    assert kept_locators(remote) == live_locators(remote) == locators
    attempts = open_results(remote.clone("results")).attempts()
    [source] = [source for attempt in attempts for source in attempt.sources() or ()]
    assert source.sha256 == hashlib.sha256(source.content.encode()).hexdigest()
    assert source.content.splitlines()[7:] == ["last_line = 1"]
    assert run("publish", *KEEP_HISTORY).stdout.count("Nothing changed") == 2


@pytest.mark.parametrize("flags", [(), KEEP_HISTORY], ids=["site", "both"])
def test_the_gate_and_the_way_out(run, remote, checkout, planted, flags):
    before = remote.state(checkout)
    message = run("publish", "--fail-on-secret", *flags, exit_code=1).stderr
    assert "--fail-on-secret" in message and not [secret for secret in planted if secret in message]
    assert remote.state(checkout) == before
    assert "Masking is off" in run("publish", "--no-redact", *flags).stderr
    text = all_text(remote.clone("results" if flags else "gh-pages"))
    assert sum(secret.lower() in text for secret in planted) > len(planted) * 0.9
    assert noise("extra").lower() not in text


@pytest.mark.parametrize("has_the_run", [True, False], ids=["same checkout", "later job"])
def test_a_secret_that_is_recognised_later_leaves_the_branch(run, remote, checkout, has_the_run):
    sources = [{"path": "a.py", "content": "# ticket-4711"}]
    locator = add_run(checkout, 1, {"ticket-4711": {"verdict": "passed", "sources": sources}}, "quiz/ticket-4711")
    clean = add_run(checkout, 2)
    run("publish", *KEEP_HISTORY)
    untouched = {path: blob for path, blob in remote.files("results").items() if path.startswith("quiz_bot/")}
    if not has_the_run:
        shutil.rmtree(checkout / "eval-results")
    run("config", "set", "masking.patterns", r"ticket-\d+")
    assert "git's history keeps them" in run("publish", *KEEP_HISTORY).stderr
    assert "ticket-4711" not in all_text(remote.clone("results")) + all_text(remote.clone("gh-pages"))
    assert kept_locators(remote) == live_locators(remote) == sorted([locator, clean])
    assert untouched and untouched.items() < remote.files("results").items()
    run("check", remote.clone("results"), "--strict")
    assert run("publish", *KEEP_HISTORY).stdout.count("Nothing changed") == 2
