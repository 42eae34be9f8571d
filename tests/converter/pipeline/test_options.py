"""Identity, times, coverage and cost, with and without the options that steer them."""

import os
import subprocess
from datetime import datetime

import pytest

from converter import InputError, experiment_id, steady_id
from converter.authoring.timestamps import time_in_name
from converter.inputs.known_evals import read_known_evals
from evalpress.settings.defaults import Price
from tests.converter.rows import SCRIPT, START, convert_rows, row, write_rows
from tests.converter.support import FIXTURES, convert_and_open, warnings_of


@pytest.mark.parametrize("home", ["/home/me/", "/Users/me/", "C:\\Users\\me\\"])
def test_a_home_folder_stays_out_of_an_experiments_id(home):
    assert (
        experiment_id("qa", f"{home}models/x", f"peft={home}y", "org/home/me/z") == "qa/models-x-peft=y-org-home-me-z"
    )


def test_ids():
    assert experiment_id("suite/gsm8k", "openai/gpt-4o", None, "few shot") == "suite/gsm8k/openai-gpt-4o-few-shot"
    assert steady_id("Capital of Peru?", {"a": 1, "b": 2}) == steady_id("capital of peru", {"b": 2, "a": 1})
    assert steady_id(None, "one") != steady_id(None, "two")


@pytest.mark.parametrize(
    ("models", "options", "expected"),
    [
        ([None], {"model": "org/m"}, ["bench/org-m"]),
        ([None], {"agent": "bot"}, ["bench/bot"]),
        (["old"], {"model": "new", "agent": "bot"}, ["bench/new-bot"]),
        (["a"], {"experiment": "x/y"}, ["x/y"]),
        (["a"], {"experiment": "x/"}, ["x/a"]),
        (["a", "b"], {"experiment": "x"}, ["x/a", "x/b"]),
    ],
)
def test_the_experiment_id_follows_the_options(models, options, expected, tmp_path):
    results = convert_rows(tmp_path, *(row("a", model=model) for model in models), **options)
    assert list(results.experiments) == expected
    assert all(getattr(results.snapshots[0], name) == options[name] for name in options.keys() - {"experiment"})


def test_giving_different_experiments_one_id_is_warned_of(tmp_path):
    paths = [write_rows(tmp_path / f"{model}.jsonl", row("a", model=model)) for model in "ab"]
    (warning,) = convert_and_open(paths, tmp_path / "root", format=SCRIPT, experiment="x/y").report.warnings
    assert "bench/a, bench/b" in warning


@pytest.mark.parametrize(
    ("given", "zone", "expected"),
    [
        ("2026-07-01 12:00", None, "2026-07-01T12:00:00.000Z"),
        ("2026-07-01 12:00", "Europe/Paris", "2026-07-01T10:00:00.000Z"),
        ("2026-07-01 12:00", "america/new york", "2026-07-01T16:00:00.000Z"),
        ("2026-07-01 12:00 UTC", "Europe/Paris", "2026-07-01T12:00:00.000Z"),
        ("2026-01-01 12:00", "-05:30", "2026-01-01T17:30:00.000Z"),
        ("2026-07-01T12:00:00.123999+01:00", "Europe/Paris", "2026-07-01T11:00:00.123Z"),
        (1772352000.5, "Europe/Paris", "2026-03-01T08:00:00.500Z"),
    ],
)
def test_only_a_time_without_a_zone_takes_the_chosen_one(given, zone, expected, tmp_path):
    (snapshot,) = convert_rows(
        tmp_path, row("a", started_at=given, fields={"startedAt": given}), timezone=zone
    ).snapshots
    assert snapshot.started_at == snapshot.attempts[0].started_at == expected
    assert "trueStartedAt" not in snapshot.extras


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("run_20260301_081502.json", "2026-03-01T08:15:02"),
        ("results_2026-03-01T08-15-02.431753.json", "2026-03-01T08:15:02.431753"),
        ("2026-03-01T08-15-02-250Z-ab12", "2026-03-01T08:15:02.250+00:00"),
        ("2026-03-01T08-15-02-05-00_task.eval", "2026-03-01T08:15:02-05:00"),
        ("nightly 2026.03.01", "2026-03-01"),
        ("2026-03-01-17", "2026-03-01"),
        ("2026-02-30", None),
        ("build-1202603015", None),
        ("a20260301fe93", None),
        ("claude-3-5-sonnet-20241022", None),
        ("gpt-4o-2024-08-06.csv", None),
        ("20260301_gpt-4o-2024-08-06", "2026-03-01"),
        ("gpt-4o_2026-03-01.csv", "2026-03-01"),
        ("gpt-4o-2024-08-06-2026-03-01", "2026-03-01"),
    ],
)
def test_a_date_in_a_name(name, expected):
    assert time_in_name(name) == (expected and datetime.fromisoformat(expected))


def test_each_fallback_for_a_missing_start_in_turn(tmp_path):
    def start_of(path, **options):
        results = convert_and_open(path, tmp_path / f"root-{len(list(tmp_path.iterdir()))}", format=SCRIPT, **options)
        return results.snapshots[0].started_at[:10], " ".join(warnings_of(results))

    def git(*arguments):
        environment = os.environ | {"GIT_AUTHOR_DATE": "2024-04-04T12:00:00Z"}
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=plain.parent, env=environment, check=True)

    plain = write_rows(tmp_path / "repository/rows.jsonl", row("a", started_at=None))
    dated = write_rows(tmp_path / "repository/2025/05/05/rows.jsonl", row("a", started_at=None))
    os.utime(plain, (1e9, 1e9))
    start, warning = start_of(plain)
    assert (start, "last modified" in warning) == ("2001-09-09", True)
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add runs"]):
        git(*arguments)
    start, warning = start_of(plain)
    assert (start, "git commit" in warning) == ("2024-04-04", True)
    start, warning = start_of(dated)
    assert (start, "date in its path" in warning) == ("2025-05-05", True)
    assert start_of(dated, started_at="2026-06-06") == ("2026-06-06", "")


def test_a_runs_own_times_win_over_the_options_with_a_warning(tmp_path):
    results = convert_rows(tmp_path, row("a", completed_at=START), started_at="2020-01-01", completed_at="2027-01-01")
    assert (results.snapshots[0].started_at, results.snapshots[0].completed_at) == (START, START)
    assert [warning.split()[0] for warning in warnings_of(results)] == ["--started-at", "--completed-at"]


@pytest.mark.parametrize(
    ("fields", "declared", "options", "expected"),
    [
        ({}, {}, {}, "2026-03-01T08:00:03.000Z"),
        ({"startedAt": "2026-03-01T08:10:00Z"}, {}, {}, "2026-03-01T08:10:01.500Z"),
        ({}, {}, {"completed_at": "2026-03-02"}, "2026-03-02T00:00:00.000Z"),
        ({}, {"interrupted": True}, {}, None),
    ],
)
def test_the_end(fields, declared, options, expected, tmp_path):
    rows = [row(name, fields={"durationMs": 1500, **fields}, **declared) for name in "ab"]
    assert convert_rows(tmp_path, *rows, **options).snapshots[0].completed_at == expected


def test_coverage_and_totals(tmp_path):
    declared = {"known_eval_ids": [7, "b"], "known_eval_count": 9, "reported": {"acc": 0.5}, "expected_attempts": 2}
    results = convert_rows(tmp_path, row("a", **declared), known_evals=["c", "a"])
    (snapshot,) = results.snapshots
    assert (snapshot.known_eval_ids, snapshot.known_eval_count) == (["7", "b", "c", "a"], 9)
    assert snapshot.reported == {"acc": 0.5}
    assert warnings_of(results) == ["its own totals count 2 attempts of bench/default, but it holds 1."]


def test_known_evals_that_match_nothing_are_warned_of(tmp_path):
    assert "names none of its evals" in warnings_of(convert_rows(tmp_path, row("a"), known_evals=["x"]))[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ids.txt", "# All of them\r\n007\r\n\r\n no \r\n007"),
        ("ids.json", '["007", "no"]'),
        ("ids", '{"ids": ["007", "no"], "version": 1}'),
        ("ids.jsonl", '{"id": "007"}\n{"instance_id": "no"}\n'),
        ("ids.json", '{"name": "x", "tasks": [{"Task ID": "007"}, {"evalId": "no"}]}'),
        ("ids.json", '{"id": "007"}\n{"id": "no"}\n'),
        ("ids.txt", '["007", "no"]'),
        ("ids.csv", 'Our cases\n\nquestion;ID\n"a;\nb";007\n;\nc; no\n'),
        ("ids.jsonl", '[\n"007",\n"no"\n]'),
        ("ids.yaml", "- 007\n- no\n"),
        ("ids.yml", "tasks:\n  - id: 007\n  - id: no\n"),
    ],
)
def test_known_evals_files(name, text, encoding, tmp_path):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_known_evals(tmp_path / name) == ["007", "no"]


def test_a_known_eval_may_start_with_a_bracket(tmp_path):
    (tmp_path / "ids").write_text("[1] login\n[2] logout\n")
    assert read_known_evals(tmp_path / "ids") == ["[1] login", "[2] logout"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("ids.json", "[]", "names no evals"),
        ("ids.json", '{"a": 1, "b": 2}', "expected a list"),
        ("ids.json", "[1.5]", "item 1 is not an id"),
        ("ids.txt", '["a", ', "cut off"),
        ("ids.jsonl", '{"id": "a"}\n{"id": "b', "line 2: the file is cut off"),
        ("ids.csv", "key,question\na,b\n", 'no column is named "id"'),
        ("ids.xlsx", "PK\3\4", "not text"),
    ],
)
def test_a_bad_known_evals_file_is_named(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_known_evals(tmp_path / name)


@pytest.mark.parametrize(
    ("scores", "options", "expected"),
    [
        ([], {"pass_threshold": 0.5}, "--pass-threshold is not used, since no attempt has a numeric score."),
        ([{"name": "f1", "value": 0.9}], {"pass_threshold": 80}, "the values of f1 run from 0 to 1"),
        ([{"name": "f1", "value": 90}], {"pass_threshold": 80}, None),
        ([], {"completed_at": "2020-01-01"}, "--completed-at is not used, since it is before the start"),
    ],
)
def test_an_option_that_cannot_do_what_was_meant_is_warned_of(scores, options, expected, tmp_path):
    warnings = warnings_of(convert_rows(tmp_path, row("a", scores=scores), **options))
    assert [expected in warning for warning in warnings] == ([True] if expected else [])


def test_another_formats_option_is_warned_of(tmp_path):
    report = convert_and_open(FIXTURES / "niceeval/unversioned", tmp_path, format_options={"sheet": "a"}).report
    assert report.warnings == ["--sheet is not used, since no input is in a format that takes it."]


def test_leaving_out_an_earlier_option_is_warned_of(tmp_path):
    convert_rows(tmp_path, row("a"), known_evals=["a"], model="one", format_options={"split_by": "part"})
    (warning,) = warnings_of(convert_rows(tmp_path, row("a"), model="two"))
    assert warning.startswith("it was last converted with --known-evals, --split-by, and is now converted without.")


def test_known_evals_may_come_in_a_fence_of_markdown(tmp_path):
    (tmp_path / "ids.csv").write_text("```csv\nid,topic\na,ponds\n```\n")
    assert read_known_evals(tmp_path / "ids.csv") == ["a"]


def cost_of(tmp_path, model, prices=None, **usage):
    fields = {"usage": {"inputTokens": 1_000_000, "outputTokens": 100_000, **usage}}
    results = convert_rows(tmp_path, row("a", model=model, fields=fields), estimate_cost=True, prices=prices or {})
    return next(results.attempts()).row, results.report.warnings


@pytest.mark.parametrize("model", ["gpt-4o-2024-08-06", "openai/gpt-4o", "openai:chat:gpt-4o", "my-proxy/GPT-4o"])
def test_cost_is_estimated_from_the_catalogue(model, tmp_path):
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=1_400_000, cache_read_tokens=400_000, output_tokens=100_000)
    price = calc_price(usage, "gpt-4o", provider_id="openai", genai_request_timestamp=datetime.fromisoformat(START))
    priced, warnings = cost_of(tmp_path, model, cacheReadTokens=400_000)
    assert (priced.cost_usd, priced.cost_is_estimate, warnings) == (pytest.approx(float(price.total_price)), True, [])


def test_each_request_pays_its_fee(tmp_path):
    from genai_prices import Usage, calc_price

    def listed(usage):
        at = datetime.fromisoformat(START)
        return float(calc_price(usage, "sonar", provider_id="perplexity", genai_request_timestamp=at).total_price)

    one, fee = listed(Usage(input_tokens=1_000_000, output_tokens=100_000)), listed(Usage())
    assert fee > 0
    assert cost_of(tmp_path / "one", "perplexity/sonar")[0].cost_usd == pytest.approx(one)
    assert cost_of(tmp_path / "five", "perplexity/sonar", requests=5)[0].cost_usd == pytest.approx(one + 4 * fee)


def test_a_bedrock_id_needs_no_provider(tmp_path):
    model = "us.anthropic.claude-sonnet-4-20250514-v1:0"
    assert cost_of(tmp_path / "a", model)[0].cost_usd == cost_of(tmp_path / "b", f"bedrock/{model}")[0].cost_usd > 0


def test_a_long_context_price_goes_by_the_size_of_a_request(tmp_path):
    many, _ = cost_of(tmp_path / "many", "google/gemini-2.5-pro", requests=100)
    few, _ = cost_of(tmp_path / "few", "google/gemini-2.5-pro", requests=2)
    assert few.cost_usd > many.cost_usd


def test_the_settings_prices_win_and_a_measured_cost_stands(tmp_path):
    prices = {"GPT-4o": Price(input=1, output=10)}
    assert cost_of(tmp_path / "a", "openai/gpt-4o", prices, cacheReadTokens=500_000)[0].cost_usd == 2.5
    measured, _ = cost_of(tmp_path / "b", "openai/gpt-4o", prices, costUSD=0.1)
    assert (measured.cost_usd, measured.cost_is_estimate) == (0.1, False)


@pytest.mark.parametrize(
    ("model", "prices", "expected"),
    [
        ("gtp-4o", None, "Near matches: gpt-4o"),
        ("ollama/gpt-4o", None, "No price is known"),
        ("hosted_vllm/deepseek-r1", None, "No price is known"),
        (None, None, "--model"),
        ("mine", {"mine": Price(input=1)}, "No full price"),
    ],
)
def test_a_model_without_a_price_gets_a_warning_and_no_cost(model, prices, expected, tmp_path):
    unpriced, (warning,) = cost_of(tmp_path, model, prices)
    assert unpriced.cost_usd is None
    assert expected in warning
