import json
import random
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from evalpress import ResultsWriter
from evalpress.cli import cli
from evalpress.settings import Settings
from site_builder import build_site
from tests.site_builder.sites import packs_of, text_of

INDEXED = Settings(site=replace(Settings().site, search_index=True))
SECRET = "ghp_" + "Zqxjkvwpfm" * 3 + "Zqxjkv"
WORDS = [
    "denied", "Permission", "TimeoutError", "Straße", "STRASSE", "İstanbul", "ılık", "ΟΔΟΣ", "οδός", "Привет", "مرحبا",
    "权限被拒绝了", "拒绝访问", "สวัสดี", "🙂", "a.b(c)", '"quoted"', "C:\\temp", "1234567", "x86_64", "<b>",
    "\u212aelvin", "Donaudampfschifffahrtsgesellschaft",
]  # fmt: skip
KINDS = ["all", "all", "transcripts", "tools", "questions", "answers", "reasons", "messages", "tool-calls,diffs"]


def write_run(root, rng, experiment, day, evals):
    def text():
        return " ".join(rng.choices(WORDS, k=2))

    special = {
        0: {"lines": ["filler"] * 90_000, "deep": {"needle": 'in "JSON"'}},
        1: "filler " * 50_000 + "haystack" + " filler" * 50_000,
        2: "QUJD" * 80 + "blobword",
        3: {"small": 1e-6, "large": 1e22, "whole": 2.0, "flag": True},
        4: f"token {SECRET}",
    }
    with ResultsWriter(root, producer={"name": "made-up"}) as writer:
        began = f"2026-03-0{day}T08:00:00Z"
        run = writer.snapshot(experiment_id=experiment, agent="bot", started_at=began, completed_at=began)
        for number in range(evals):
            output = special.get(number, text()) if day == 1 else text()
            events = [
                {"type": "message", "role": "user", "text": text()},
                {"type": "action.called", "callId": "c", "name": "bash", "input": {"command": text()}},
                {"type": "action.result", "callId": "c", "status": "completed", "output": output},
                {"type": "message", "role": "assistant", "text": text()},
            ]
            record = {"id": f"case-{number}", "verdict": rng.choice(["passed", "failed"])}
            record |= {"verdict": "errored", "error": text()} if number % 3 == 0 else {}
            record |= {"evalpress": {"input": text()}} if number % 2 else {}
            run.write_attempt(record, events=events, diff={"generatedFiles": {"a.py": text()}, "deletedFiles": []})


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("search"), random.Random(14)
    for experiment, day, evals in [("quiz/a", 1, 12), ("quiz/a", 2, 2), ("quiz/b", 1, 6)]:
        write_run(folder / "root", rng, experiment, day, evals)
    build_site(folder / "root", folder / "scanned", Settings())
    build_site(folder / "root", folder / "indexed", INDEXED)
    return folder


def search(page, site, **params):
    page.goto(f"{(site / 'index.html').as_uri()}#/search?{urlencode(params)}")
    page.wait_for_function(
        """(query) => document.querySelector("#view input")?.value === query
            && document.querySelector("#view section [role=status]:not([aria-busy])")
            && !document.querySelector(".hits li > :only-child")""",
        arg=params["q"],
    )
    return sorted(page.locator(".hit-heading code").all_text_contents())


def test_grep_the_scan_and_the_index_find_the_same_attempts(page, made):
    rng, cases = random.Random(1), {}
    fixed = ['needle: in "json"', "haystack", "blobword", "1e-6", "large: 1e", "whole: 2", "flag: true", "nowhere"]
    cases |= dict.fromkeys([*fixed, "ss", "ß", "istanbul", "ILIK", "οδοσ", "kelvin", "拒", "🙂", WORDS[-1]], "all")
    while len(cases) < 45:
        phrase = " ".join(rng.choices(WORDS, k=2))
        start = rng.randrange(len(phrase))
        if query := rng.choice([str, str.upper])(phrase[start : start + rng.randint(1, 9)]).strip():
            cases.setdefault(query, rng.choice(KINDS))
    expected = {}
    for place, (query, kinds) in enumerate(cases.items()):
        flags = [f"--in={kind}" for kind in kinds.split(",") if kind != "all"] + ["--all"] * (place % 3 < 2)
        found = CliRunner().invoke(cli, ["grep", "-iF", "--json", f"--root={made / 'root'}", *flags, "--", query])
        expected[query] = sorted(each["locator"] for each in json.loads(found.stdout)["attempts"])
    assert 30 < sum(map(bool, expected.values())) < len(cases)
    for site in ("scanned", "indexed"):
        for place, (query, kinds) in enumerate(cases.items()):
            params = {"q": query, "in": kinds, "all": int(place % 3 < 2), "shown": 99}
            assert search(page, made / site, **params) == expected[query], (site, params)


@pytest.mark.parametrize("site", ["scanned", "indexed"])
def test_a_masked_secret_cannot_be_found(page, made, site):
    assert search(page, made / site, q="token ", **{"in": "all"})
    assert search(page, made / site, q=SECRET[4:14], **{"in": "all"}) == []
    assert SECRET[4:10].lower() not in text_of(made / site).lower()


def test_a_hit_is_marked_and_leads_to_its_event(page, made):
    assert len(search(page, made / "indexed", q="HAYSTACK", scope="quiz/b", **{"in": "transcripts"})) == 1
    expect(page.locator(".hit mark")).to_have_text("haystack")
    expect(page.locator("#view")).to_contain_text("Hits in 1 of 6 attempts.")
    expect(page.locator("#view")).to_contain_text("of 5 without passed")
    page.get_by_role("link", name="tool result 3").click()
    expect(page.locator(".is-target")).to_contain_text("bash")


@pytest.mark.parametrize("has_index", [False, True])
def test_an_attempt_whose_transcript_was_left_out_is_on_neither_side(page, tmp_path, has_index):
    for experiment, day, evals in [("quiz/old", 1, 6), ("quiz/new", 9, 4)]:
        write_run(tmp_path / "root", random.Random(day), experiment, day, evals)
    options = replace(Settings().site, keep_artifacts="2d", search_index=has_index)
    site = build_site(tmp_path / "root", tmp_path / "site", Settings(site=options)).output
    assert len(search(page, site, q="bash", **{"in": "tools"})) == 4
    expect(page.locator("#view")).to_contain_text("Hits in 4 of 4 attempts.")
    expect(page.locator("#view .notice")).to_contain_text("lacks the transcript or diff of 6 attempts")
    expect(page.locator("#view")).not_to_contain_text("without passed")
    search(page, site, q="nowhere", **{"in": "reasons"})
    expect(page.locator("#view")).to_contain_text("No hit in 10 attempts.")


def test_a_search_can_be_cancelled(page, made, serve):
    page.goto(f"{serve(made / 'scanned')}#/search?in=all")
    box = page.get_by_role("searchbox", name="Words, a phrase")
    box.wait_for()
    held = []
    page.route("**/data/*", lambda route: held.append(route))
    box.fill("denied")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#view section [role=status]")).to_have_text("Cancelled. No hit in 0 attempts.")
    expect(page.get_by_role("progressbar")).to_be_hidden()


@pytest.mark.parametrize("box", ["#search input", "#view input[type=search]"])
def test_every_box_takes_a_locator_in_every_form(page, made, box):
    [locator] = search(page, made / "scanned", q="haystack", **{"in": "all"})
    for typed in (locator, locator[1:], f"'{locator}"):
        page.goto(f"{(made / 'scanned/index.html').as_uri()}#/search")
        page.get_by_role("heading", name="Search").wait_for()
        page.locator(box).fill(typed)
        page.locator(box).press("Enter")
        expect(page.locator("#view h1")).to_contain_text("case-1")


def test_a_new_run_leaves_the_other_indexes_alone_and_a_cold_build_agrees(tmp_path):
    root, rng = tmp_path / "root", random.Random(2)
    write_run(root, rng, "quiz/a", 2, 3)
    build_site(root, tmp_path / "site", Settings())
    plain = packs_of(tmp_path / "site")
    build_site(root, tmp_path / "site", INDEXED)
    index = {name for name, pack in packs_of(tmp_path / "site").items() if name not in plain and "records" not in pack}
    write_run(root, rng, "quiz/b", 3, 3)
    assert build_site(root, tmp_path / "site", INDEXED).unchanged_snapshots == 1
    assert index
    assert index <= packs_of(tmp_path / "site").keys()
    assert packs_of(build_site(root, tmp_path / "cold", INDEXED).output) == packs_of(tmp_path / "site")


def test_with_an_index_only_the_transcripts_with_a_hit_are_loaded(page, made):
    def transcripts_loaded(site):
        page.requested.clear()
        assert search(page, made / site, q="nowhere", all=1, **{"in": "messages"}) == []
        packs = packs_of(made / site)
        return sum("action.called" in packs.get(url.rpartition("/")[2], "") for url in page.requested)

    assert transcripts_loaded("indexed") == 0 < transcripts_loaded("scanned")
