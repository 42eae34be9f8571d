import random

import pytest

from evalpress import ResultsWriter, open_results
from evalpress.format.rows import digest_of, row_of
from evalpress.masking.masks import MASK
from evalpress.query.same_questions import asked_in, match, same_questions


def run(*cases):
    """Each case is an id, a question and a target."""
    return [
        row_of({"id": str(name), "attempt": 0, "verdict": "passed", "evalpress": {"input": text, "target": target}}, "")
        for name, text, target in cases
    ]


def numbered(order, prompt="", targets="ABCD"):
    return run(*((at, f"{prompt}q{n}", targets and targets[n % len(targets)]) for at, n in enumerate(order)))


SHUFFLED = random.Random(1).sample(range(60), 60)


@pytest.mark.parametrize("targets", ["ABCD", "YYYYYN", None])
def test_a_shuffled_set_is_matched_by_its_questions(targets):
    _, keys = same_questions([numbered(range(60), "", targets), numbered(SHUFFLED, "", targets)])
    assert keys == {str(at): str(n) for at, n in enumerate(SHUFFLED)}


@pytest.mark.parametrize("targets", ["ABCD", None])
def test_a_changed_prompt_still_pairs(targets):
    first, second = same_questions([numbered(range(60), "", targets), numbered(range(60), "Think. ", targets)])
    assert first == second


@pytest.mark.parametrize("targets", ["ABCD", "YYN"])
def test_a_shuffled_set_with_a_changed_prompt_shares_nothing(targets):
    first, second = same_questions([numbered(range(60), "", targets), numbered(SHUFFLED, "Think. ", targets)])
    assert set(first.values()).isdisjoint(second.values())
    assert second["7"] == "7 (2)"


def test_a_question_put_in_near_the_end_shifts_only_those_after_it():
    _, keys = same_questions([numbered(range(10)), numbered([*range(8), 99, 8, 9])])
    assert [keys[name] for name in ("7", "8", "9", "10")] == ["7", "8 (2)", "8", "9"]


def test_a_third_run_may_match_only_the_second():
    runs = [numbered(range(60)), numbered(range(60), "Think. "), numbered(SHUFFLED, "Think. ")]
    assert same_questions(runs)[2] == {str(at): str(n) for at, n in enumerate(SHUFFLED)}


def test_one_prompt_for_all_evals_joins_none():
    first, second = same_questions(
        [run(("a", "Go", None), ("b", "Go", None)), run(("b", "Go", None), ("c", "Go", None))]
    )
    assert (first, second) == ({"a": "a", "b": "b"}, {"b": "b", "c": "c"})


def test_matching_is_symmetric():
    chance = random.Random(2)
    for _ in range(300):
        one, other = (
            asked_in(run(*((n, chance.choice([None, *"pqrstu"]), chance.choice([None, *"AB"])) for n in names)))
            for names in (chance.sample(range(7), 5), chance.sample(range(7), 5))
        )
        there, back = match(one, other), match(other, one)
        assert there == ({b: a for a, b in back.partners.items()}, back.trusts_ids)


def test_an_answer_has_its_targets_digest_however_it_is_wrapped():
    assert digest_of(["42"]) == digest_of(42) == digest_of(" 42\n") != digest_of("43")
    assert digest_of(None) == digest_of("") == digest_of([]) == digest_of(f"Use {MASK}") == 0


def test_a_question_that_is_only_in_the_transcript_is_read_when_asked_for(tmp_path):
    with ResultsWriter(tmp_path, producer={"name": "test"}) as writer:
        snapshot = writer.snapshot(experiment_id="qa/a", agent="bot", started_at="2026-01-01T00:00:00Z")
        snapshot.write_attempt(
            {"id": "a", "verdict": "passed"}, events=[{"type": "message", "role": "user", "text": "Hi"}]
        )
    (stored,) = open_results(tmp_path).snapshots
    assert [row.question for row in stored.asked_rows] == [digest_of("Hi")]
    next(tmp_path.rglob("events.json")).write_text("{")
    assert [row.question for row in open_results(tmp_path).snapshots[0].asked_rows] == [0]
