"""What one part of an attempt gives away is masked in all of it, each secret with its own mask."""

import json

import pytest
from hypothesis import example, given, settings

from evalpress import ResultsWriter, open_results
from evalpress.masking import Masker
from evalpress.masking.masks import Masks
from evalpress.masking.sightings import Sightings
from tests.evalpress.masking.test_masking import VALUES
from tests.site_builder.sites import text_of
from tests.support import day, digests

MASKER = Masker([r"\b\d\b"], {})


def mask(value, masker=Masker(environment={})):  # noqa: B008
    (masks := Masks()).reserve(json.dumps(value).encode())
    return masker.mask(value, Sightings(None, masks))


@pytest.mark.parametrize(
    "password", ["hunter2", "open sesame", "Tr0ub4dor&3", "731904", "xkqzvbwp", "mötley-crüe", "sWordFish", 'a"b-c1']
)
@pytest.mark.parametrize("others", [0, 100])
def test_a_found_value_is_masked_wherever_it_stands(password, others):
    value = [f"Use {password}.", f"密码是{password}。", json.dumps(f"or\n{password}"), {"password": password}]
    value += [{"password": f"guess{each}"} for each in range(others)]
    assert mask(value)[:4] == ["Use [REDACTED].", "密码是[REDACTED]。", '"or\\n[REDACTED]"', {"password": "[REDACTED]"}]


@pytest.mark.parametrize(
    ("password", "text"),
    [
        ("banana", "a banana"),
        ("Admin", "Admin"),
        ("2026", "in 2026"),
        ("hunter2", "hunter22 ahunter2"),
        ("731904", "0.731904"),
    ],
)
def test_words_small_numbers_and_longer_values_stay(password, text):
    assert mask([text, {"password": password}]) == [text, {"password": "[REDACTED]"}]


def test_masks_tell_which_values_are_equal_and_nothing_else():
    for one, other in (("hunter2", "hunter3"), ("hunter3", "hunter2"), ("pässword-1", "banana")):
        masked = mask([f"expected password='{one}', got password='{other}'", {"password": one}])
        assert masked == ["expected password='[REDACTED]', got password='[REDACTED-2]'", {"password": "[REDACTED]"}]


def test_a_new_secret_does_not_get_a_mask_that_is_in_use():
    assert mask("[REDACTED] [REDACTED-2] 7", MASKER) == "[REDACTED] [REDACTED-2] [REDACTED-3]"


@settings(max_examples=200)
@given(VALUES)
@example({"bearer h9HWdxED0PZTC1eC6FBgidFZ.": "h9HWdxED0PZTC1eC6FBgidFZPGPASSWORD=a;b,c psql"})
def test_numbered_masks_are_not_masked_again(value):
    once = mask(value)
    assert mask(once) == once


@pytest.fixture
def root(tmp_path):
    def said(text):
        return {"type": "message", "role": "user", "text": text}

    call = {"type": "action.called", "callId": "1", "name": "login", "input": {"password": "in-call-1"}}
    source = {"path": "eval.py", "content": "login(password='in-source-2')\n# or in-call-1\n"}
    with ResultsWriter(tmp_path / "eval-results", {"name": "made-up"}) as writer:
        run = writer.snapshot(experiment_id="a/b", agent="bot", started_at=day(1), completed_at=day(1))
        run.write_attempt({"id": "first", "verdict": "passed"}, sources=[source])
        run.write_attempt(
            {"id": "second", "verdict": "failed", "error": "tried in-call-1 and in-diff-3"},
            events=[said("Use in-call-1, in-source-2 or in-diff-3."), call],
            diff={"generatedFiles": {".env": "DB_PASSWORD=in-diff-3"}, "deletedFiles": []},
            sources=[source],
        )
        guess = {**call, "input": {"password": "web-101"}}
        run.write_attempt({"id": "web-101", "attempt": 0, "verdict": "failed"}, events=[guess])
        run.write_attempt({"id": "web-101", "attempt": 1, "verdict": "passed"})
    return tmp_path / "eval-results"


def test_a_copy_masks_across_the_parts_of_an_attempt_and_keeps_its_id(root, run):
    run("copy", "--redact", "-o", "copy")
    _, second, *guesses = open_results("copy").snapshots[0].attempts
    assert second.events()[0]["text"] == "Use [REDACTED-2], [REDACTED] or [REDACTED-3]."
    assert second.record["error"] == "tried [REDACTED-2] and [REDACTED-3]"
    assert second.sources()[0].content == "login(password='[REDACTED]')\n# or [REDACTED-2]\n"
    assert [each.id for each in guesses] == ["web-101"] * 2


@pytest.mark.parametrize("kinds", ["events,sources,diff", "events"])
def test_so_does_a_site_even_where_the_telling_part_is_left_out(root, run, tmp_path, kinds):
    run("build", root, "-o", "site", "--artifacts", kinds)
    text = text_of(tmp_path / "site")
    assert "Use [REDACTED-2], [REDACTED] or [REDACTED-3]." in text
    assert "tried [REDACTED-2] and [REDACTED-3]" in text
    assert ("# or [REDACTED-2]" in text) == ("sources" in kinds)
    assert not [each for each in ("in-source-2", "in-diff-3", "[REDACTED] #") if each in text]
    run("copy", "--all", "-o", "elsewhere")
    run("build", "elsewhere", "-o", "again", "--artifacts", kinds)
    assert digests(tmp_path / "again").keys() == digests(tmp_path / "site").keys()
