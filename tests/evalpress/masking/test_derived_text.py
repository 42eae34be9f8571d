"""Ids, paths, titles and reasons are lower-cased or cut from users' text. No piece of a secret may get out that way."""

import csv
import io
import json
import random
import re
import shutil
import string
from xml.etree import ElementTree

import pytest

from converter import convert
from evalpress import open_results
from tests.converter.support import FIXTURES, copy_of, fixture_cases
from tests.site_builder.planted import api_key, noise
from tests.site_builder.publishing.conftest import checkout, remote  # noqa: F401
from tests.site_builder.sites import text_of
from tests.support import day, write_run

HEX = "0123456789abcdef"
GROUPS = 3


def keys_for(field):
    """Each with the phrase that it stands in. A field has keys of its own, so that no other field gives them away."""
    return {
        "{}": "AK" + "IA" + noise((field, "aws"), 16, string.ascii_uppercase + "234567"),
        "Bearer {}": noise((field, "bearer"), 40),
        "api_key: {}": noise((field, "named"), 32, HEX),
        "use {}": api_key((field, "openai")),
        "try {}": "AI" + "za" + noise((field, "google"), 35),
    }


def leaks(text, keys):
    def pieces(word):
        return (word[start : start + 12] for start in range(len(word) - 11))

    wanted = {piece for key in keys for piece in pieces(key.lower())}
    words = set(re.findall(r"[\w-]{12,}", text.lower()))
    return sorted(word for word in words if not wanted.isdisjoint(pieces(word)))


def all_of(folder):
    files = [file for file in folder.rglob("*") if file.is_file() and ".git" not in file.parts]
    return "\n".join([*(str(file.relative_to(folder)) for file in files), *(file.read_text("utf-8") for file in files)])


def with_keys(text, name):
    """One key in front, where ids take it from. In every other field so many that any cut falls inside one."""
    phrases = [phrase.format(key) for phrase, key in keys_for(name).items()]
    chance = random.Random(name)
    chance.shuffle(phrases)
    return " ".join([*(phrases * 2 if chance.random() < 0.5 else phrases[:1]), text])


def in_json(value, plant, name=""):
    if isinstance(value, dict):
        return {key: in_json(item, plant, key) for key, item in value.items()}
    if isinstance(value, list):
        return [in_json(item, plant, name) for item in value]
    return plant(value, name) if isinstance(value, str) else value


def in_file(file, plant):
    """The file's text, with `plant(value, field name)` in place of each text in it."""
    text = file.read_text("utf-8-sig")
    if file.suffix == ".json":
        return json.dumps(in_json(json.loads(text), plant))
    if file.suffix == ".jsonl":
        return "".join(json.dumps(in_json(json.loads(line), plant)) + "\n" for line in text.splitlines() if line)
    if file.suffix == ".xml":
        top = ElementTree.fromstring(text)
        for element in top.iter():
            element.attrib = {name: plant(value, name) for name, value in element.attrib.items()}
            element.text = plant(element.text, element.tag) if (element.text or "").strip() else element.text
        return ElementTree.tostring(top, encoding="unicode")
    if file.suffix == ".csv":
        header, *rows = csv.reader(io.StringIO(text))
        csv.writer(out := io.StringIO()).writerows([header, *(map(plant, row, header) for row in rows)])
        return out.getvalue()
    return plant(text, file.suffix)


def planted_copy(case, folder, names):
    """Returns the copy, and the names of all its fields."""
    shutil.rmtree(folder, ignore_errors=True)
    copy, seen = copy_of(case, folder), set()

    def plant(text, name):
        seen.add(name)
        return with_keys(text, name) if name in names else text

    for file in copy.rglob("*.*") if copy.is_dir() else [copy]:
        try:
            file.write_text(in_file(file, plant), "utf-8")
        except (ValueError, IsADirectoryError):  # A binary or cut-off fixture stays as it is.
            continue
    return copy, seen


@pytest.mark.parametrize("format", sorted({case.parent.name for case in fixture_cases()}))
def test_no_piece_of_a_key_in_any_field_is_published(format, run, tmp_path):
    roots, keys = [], set()
    for case in (case for case in fixture_cases() if case.parent == FIXTURES / format):
        names = sorted(planted_copy(case, tmp_path / "in", ())[1])
        keys.update(key for name in names for key in keys_for(name).values())
        random.Random(0).shuffle(names)
        groups = [names[start::GROUPS] for start in range(GROUPS)] if names else []
        while groups:
            group, root = groups.pop(), tmp_path / f"root-{len(roots)}"
            report = convert(planted_copy(case, tmp_path / "in", group)[0], root)
            if report.snapshots and not report.errors:
                roots.append(root)
                continue
            shutil.rmtree(root, ignore_errors=True)  # A key makes no date or verdict: find the fields that take one.
            groups += [group[::2], group[1::2]] if len(group) > 1 else []
    assert any(leaks(all_of(snapshot.path), keys) for snapshot in open_results(*roots).snapshots)
    (tmp_path / "roots").mkdir()
    for root in roots:
        root.rename(tmp_path / "roots" / root.name)

    run("build", "roots", "--share-pages", "-o", "site")
    run("copy", "roots", "--all", "--redact", "-o", "copy")
    site = tmp_path / "site"
    assert not leaks(text_of(site) + "\n".join(map(str, site.rglob("*"))), keys)
    assert not leaks(all_of(tmp_path / "copy"), keys)


def promptfoo_output(folder, *cases):
    rows = [
        {"promptIdx": 0, "testIdx": place, "success": True, "testCase": {"vars": variables}, "vars": variables}
        | {"provider": {"id": "echo"}, "prompt": {"raw": "Say it", "label": "plain"}, "response": {"output": "It"}}
        for place, variables in enumerate(cases)
    ]
    document = {"evalId": "eval-1", "results": {"version": 3, "timestamp": day(1), "results": rows, "prompts": []}}
    (folder / "output.json").write_text(json.dumps(document | {"config": {}}))
    return folder / "output.json"


SECRETS = {
    "api_key": noise("id", 32, HEX),
    "password": "swordfish42",
    "client_secret": "red_Fox_jumps",
}


@pytest.mark.parametrize(("name", "secret"), SECRETS.items())
@pytest.mark.parametrize("flags", [(), ("--artifacts", "none")])
def test_a_variable_that_became_an_id_is_masked_and_keeps_its_link(name, secret, flags, run, tmp_path):
    run("convert", promptfoo_output(tmp_path, {name: secret, "text": "alpha"}, {name: secret, "text": "beta"}))
    attempts = list(open_results("eval-results").attempts())
    assert all(attempt.id.startswith(secret.lower()) for attempt in attempts)

    run("build", "--share-pages", *flags)
    assert secret.lower() not in text_of(tmp_path / "eval-site").lower()
    for attempt in attempts:
        assert re.search(r"\[REDACTED]-(alpha|beta)-", (tmp_path / f"eval-site/a/{attempt.locator}.html").read_text())
    (summary,) = (tmp_path / "eval-site").glob("experiments/*/summary.json")
    assert json.loads(summary.read_text())["knownEvals"] == 2


@pytest.mark.parametrize(("name", "secret"), SECRETS.items())
def test_an_id_that_was_pushed_before_is_masked_on_the_branch(name, secret, run, remote, checkout, tmp_path):  # noqa: F811
    run("convert", promptfoo_output(tmp_path, {name: secret, "text": "alpha"}))
    (attempt,) = open_results("eval-results").attempts()
    # As the first release left it: masked where it is whole, and not in the id.
    stored = {
        file.relative_to("eval-results").as_posix(): file.read_text().replace(f'"{secret}"', '"[REDACTED]"')
        for file in (attempt.snapshot.path.relative_to(checkout)).rglob("*.json")
    }
    remote.put("results", stored)

    run("publish", "--results-branch", "results")
    branch = remote.clone("results")
    assert secret.lower() not in all_of(branch).lower()
    assert [each.locator for each in open_results(branch).attempts()] == [attempt.locator]


def test_a_reason_that_was_cut_inside_a_key_is_masked(run, tmp_path):
    key = noise("cut", 32, HEX)
    record = {
        "verdict": "failed",
        "error": f"got {key[:20]}…",
        "events": [{"type": "thinking", "text": f"token={key}"}],
    }
    write_run(
        tmp_path / "eval-results", "qa/bot", {"a": record, "b": {"verdict": "failed", "error": f"api_key={key[:20]}…"}}
    )
    run("build")
    assert not leaks(text_of(tmp_path / "eval-site"), [key])


@pytest.mark.parametrize(
    "name",
    ["what-is-123456789012-times-7-3f2a9c01de", "internationalization-in-asia-3f2a9c01de", "task-3f2a9c01de12ab"],
)
def test_an_ordinary_id_stays(name, run, tmp_path):
    write_run(tmp_path / "eval-results", "qa/bot", {name: "passed"})
    run("copy", "--redact", "-o", "copy")
    assert [attempt.id for attempt in open_results("copy").attempts()] == [name]
