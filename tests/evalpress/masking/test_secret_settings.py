"""A secret among a task's arguments tells runs apart, and shows nowhere."""

import pytest

from converter.authoring import variant
from evalpress import open_results
from tests.converter.across_formats.made_up_runs import inspect_log, sample
from tests.converter.support import all_text, convert_and_open
from tests.evalpress.masking.test_masking import HEX, MASK, RANDOM, mask
from tests.site_builder.planted import api_key, noise

WORDS = ("bulrush", "sedge")
NAMES = ("judgeKey", "judge-key", "JUDGE.KEY", "judgeKey2", "graderToken", "dbPass", "passphrase", "password")


def logs(folder, name, values):
    return [
        inspect_log(folder / f"{day}.json", [sample(1, "C")], day, task_args={name: value})
        for day, value in enumerate(values, 1)
    ]


@pytest.mark.parametrize(
    ("name", "values"),
    [*((name, WORDS) for name in NAMES), ("judge", (noise(1), noise(2))), ("judge_id", (api_key(1), api_key(2)))],
)
def test_by_name_or_by_shape(tmp_path, name, values):
    results = convert_and_open(logs(tmp_path, name, values), tmp_path / "root")
    assert len(results.experiments) == 2
    assert not any(value in all_text(tmp_path / "root") for value in values)
    assert [mask(each.record) for each in results.snapshots] == [each.record for each in results.snapshots]


@pytest.mark.parametrize(
    "settings",
    [
        {"answerKey": "label"},
        {"maxToken": 5},
        {"revision": HEX},
        {"dataset_id": RANDOM},
        {"grader": "qwen2.5-72b-instruct"},
    ],
)
def test_an_ordinary_setting_is_spelled_out(settings):
    ((name, value),) = settings.items()
    assert variant(settings) == f"{name}={value}"


def test_a_key_that_an_earlier_release_stored_is_masked():
    value = {"id": f"a/b-judgeKey={RANDOM}", "judge_key": RANDOM}
    assert mask(value) == {"id": f"a/b-judgeKey={MASK}", "judge_key": MASK}
    ordinary = {"cacheKey": RANDOM, "rowKey": HEX, "text": f"sort_key={RANDOM}"}
    assert mask(ordinary) is ordinary


def test_they_stay_two_where_masked_copies_are_merged(run, tmp_path):
    for number, log in enumerate(logs(tmp_path, "password", WORDS)):
        run("convert", log, "-o", f"job-{number}")
        run("copy", f"job-{number}", "--redact", "-o", f"masked-{number}")
        run("convert", f"masked-{number}", "-o", "merged")
    assert len(open_results("merged").experiments) == 2
