"""A block shows what its command prints, and nothing that the site does not."""

import json
import re
import shlex
from html import unescape

import pytest

from evalpress import open_results
from tests.site_builder.pages.made_up_study import block, plots_in, words_of, write_quiz, write_study
from tests.site_builder.planted import api_key
from tests.site_builder.sites import text_of
from tests.support import write_run

FIGURE = re.compile(r"(?<![\w@/.])[-+−]?\d+(?:\.\d+)?%?(?![\w/])")
OLD, NEW = "quiz/heron-engine=v1", "quiz/heron-engine=v2"


@pytest.fixture
def root(tmp_path):
    write_study(tmp_path / "eval-results")
    return tmp_path / "eval-results"


@pytest.fixture
def build(run, root, tmp_path):
    def with_report(text, *options, exit_code=0):
        (tmp_path / "finding.md").write_text(text, "utf-8")
        result = run("build", "--report", "finding.md", *options, exit_code=exit_code)
        if exit_code:
            return result.stderr
        page = (tmp_path / "eval-site/reports/finding/index.html").read_text("utf-8")
        return page.partition("</header>\n<main>")[2].partition("</header>")[2].partition("</article>")[0]

    return with_report


def rows_in(html):
    return [words_of(row) for body in re.findall(r"<tbody>.*?</tbody>", html, re.S) for row in body.split("</tr>")[:-1]]


def assert_rows_are_printed(html, printed):
    lines = [FIGURE.findall(line) for line in printed.splitlines()]
    rows = [FIGURE.findall(row) for row in rows_in(html)]
    assert rows and all(rows)
    assert [row for row in rows if not any(sorted(row) == sorted(line) for line in lines)] == []


@pytest.mark.parametrize(
    "command",
    [
        "board",
        "board --column sums --column proofs --step best --sort sums --percent",
        "board --column sums --step 100 --error se --decimals 3 --top 2",
        "board quiz --rows model --across engine",
        "board quiz --where level=hard",
        "show quiz --by level",
        f"show {OLD} --by eval_folder",
        "show quiz --by tool",
        "evals quiz --only failed",
        "evals quiz --top 7 --where engine=v1",
    ],
)
def test_a_table_has_the_figures_of_its_command(run, build, command, monkeypatch):
    html = build(block(command))
    monkeypatch.setenv("COLUMNS", "240")
    assert_rows_are_printed(html, run(*shlex.split(command)).stdout)


@pytest.mark.parametrize(
    "command",
    [
        f"compare {OLD} {NEW}",
        "compare engine=v1 engine=v2 --where level=easy",
        "compare lab/calm-step50 lab/late-step50",
    ],
)
def test_a_comparison_has_the_judgement_of_its_command(run, build, command):
    html, printed = build(block(command)), " ".join(run(*shlex.split(command)).stdout.split())
    sentences = words_of(re.search(r"<p>([^<]*)<a", html)[1])
    assert FIGURE.search(sentences) and sentences in printed
    assert words_of(re.search(r'class="word">(.*?)( on |<)', html)[1]).lower() in printed.lower()


def test_a_comparisons_slices_are_its_commands(run, build, monkeypatch):
    html = build(block(command := f"compare {OLD} {NEW} --by level"))
    monkeypatch.setenv("COLUMNS", "240")
    assert_rows_are_printed(html.partition("<details>")[0], run(*shlex.split(command)).stdout)


@pytest.mark.parametrize(
    "command",
    [
        "chart --column sums --column proofs --over step --percent",
        "chart --column sums --series eager --baseline plain",
        "chart --column sums --over proofs",
        "chart quiz --over engine --where level=easy",
        "chart quiz --over date",
    ],
)
def test_a_chart_is_the_svg_of_its_command(run, build, command):
    drawn = plots_in(run(*shlex.split(command)).stdout)
    assert len(drawn) == max(1, command.count("--column"))
    assert plots_in(build(block(command))) == drawn


def test_a_value_is_its_commands_and_leads_to_its_run(run, build, tmp_path):
    command = "board --column sums --step best --top 1 --percent --format value"
    html = build(f"It reaches `evalpress {command}`, says `evalpress board`.")
    address, value = re.search(r'<a class="value" href="([^"]*)">(.*?)</a>', html).groups()
    assert value == run(*command.split()).stdout.strip() == "46.7"
    assert "<code>evalpress board</code>" in html
    file, _, anchor = address.partition("#")
    page = (tmp_path / "eval-site/reports/finding" / file).read_text("utf-8")
    assert "eager-step50/2026-03-01" in file and f'id="{anchor}"' in page


def test_every_figure_of_a_table_leads_to_a_page(build, tmp_path):
    html = build(block("board") + block("show quiz --by level") + block(f"compare {OLD} {NEW} --by level"))
    cells = re.findall(r'<td class="number">(.*?)</td>', html)
    figures = [cell for cell in cells if "%" in words_of(cell)]
    assert len(figures) > 20 and all(cell.startswith("<a href") for cell in figures)
    for address in re.findall(r'href="([^"#]*)', html):
        assert (tmp_path / "eval-site/reports/finding" / unescape(address)).is_file()


def test_an_attempt_is_a_card_and_a_locator_is_a_link(run, build, root):
    failed = next(each for each in open_results(root).attempts() if each.outcome == "failed" and each.id == "a/q18")
    run("annotate", failed.locator, "--tag", "odd")
    html = build(
        f"See {failed.locator}, not `{failed.locator}` or a{failed.locator}." + block(f"show {failed.locator}")
    )
    assert html.partition("<figure")[0].count(f'href="../../index.html#/attempt/{failed.locator}"') == 1
    shown = json.loads(run("show", failed.locator, "--json").stdout)["result"]
    assert words_of(html.partition("<figure")[2].partition(">")[2]).startswith(f"✕ {shown['verdict']} {shown['id']}")
    assert "sum: One short User What is 18 + 1? Model It is 18. Expected 19 1 more turn is" in words_of(html)
    assert 'Call of abacus {"beads":18}' in words_of(build(block(f"show {failed.locator} --events")))
    assert rows_in(build(block("show quiz --where tag=odd")))
    assert "What is 18" not in build(block(f"show {failed.locator} --events"), "--artifacts", "none")


def test_as_of_leaves_out_later_runs(build, root):
    value = "`evalpress board quiz/wren-engine=v1 --percent --format value`"
    write_quiz(root, "wren", "v1", 15, 9)
    assert ">75.0<" in build(value)
    earlier = build(f"---\nas_of: 2026-03-01\n---\n{value}")
    assert ">25.0<" in earlier and "/2026-03-01T08-00-00.html" in earlier
    assert "leaves out every run" in build(f"---\nas_of: 2026-02-28\n---\n{value}", exit_code=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (block("board --column sumz"), 'line 5: No benchmark is called "sumz". Did you mean sums'),
        (block("bord"), 'line 5: a block has no command "bord". Did you mean board?'),
        (block("board --colum sums"), "--column"),
        (block("chart --over engin"), "Did you mean engine?"),
        (block("chart --series eagre"), "Did you mean eager?"),
        (block("compare quiz/heron-engine=v3"), f"Did you mean {NEW}"),
        (block("board --where level=medium"), "line 5: "),
        (block("evals quiz --only passed --eval a/q18"), "line 5: no eval of quiz"),
        (block("board --column 'sums"), "line 5: the command cannot be read"),
        (block("board --format latex"), "Leave out --format"),
        (block("board --help"), "line 5: No such option"),
        (block(f"compare {NEW} {OLD} --fail-on-regression"), "line 5: "),
        (block("show @1aaaaaaa"), "line 5: no attempt"),
        ("One line,\nand `evalpress board --format value`.", "line 4: --format value takes one column"),
        ("| a |\n| - |\n| b |\n| @1aaaaaaa |", "line 6: no attempt"),
    ],
)
def test_a_wrong_block_stops_the_build_at_its_line(build, tmp_path, text, message):
    build("Fine.")
    before = text_of(tmp_path / "eval-site")
    error = " ".join(build(f"# Title\n\n{text}", exit_code=1).split())
    assert "finding.md, line" in error and message in error
    assert text_of(tmp_path / "eval-site") == before


@pytest.mark.parametrize(
    "command",
    [
        "board --root other",
        "board other",
        "show other/kept/back",
        "compare other quiz",
        "compare quiz --history other",
        "compare quiz --history-branch results",
        "chart -o written.svg",
        "chart --baseline other",
        "chart --no-redact",
        "evals --root=other",
        "export -o written.svg",
        "board; touch written.svg",
        "board $(touch written.svg)",
        "board -e lab",
    ],
)
def test_a_block_reaches_nothing_but_the_sites_results(build, tmp_path, command):
    write_run(tmp_path / "other", "kept/back", {"a": "passed"})
    assert "finding.md, line 3" in build(block(command), "--experiment", "quiz", exit_code=1)
    assert not (tmp_path / "written.svg").exists()


def test_secrets_in_what_blocks_show_are_masked(build, root, tmp_path):
    keys = [api_key(seed) for seed in range(6)]
    events = [
        {"type": "message", "role": role, "text": f"Use {keys[0]} " + "x " * 9000} for role in ("user", "assistant")
    ]
    extras = {"input": f"Try {keys[1]}", "target": keys[2], "metadata": {"origin": keys[3]}}
    for model in ("one", f"two-{keys[5]}"):
        record = {"verdict": "errored", "error": f"Refused {keys[4]}", "events": events, "evalpress": extras}
        write_run(root, f"leaky/{model}", {"a": record, "b": "passed"}, model=model)
    locator = next(each.locator for each in open_results(root).attempts() if each.id == "a")
    commands = [f"show {locator} --events --full", "evals leaky", "show leaky --by origin", "chart leaky --over model"]
    assert build("".join(map(block, commands))).count("[REDACTED") >= 6
    assert [key for key in keys if key[12:] in text_of(tmp_path / "eval-site")] == []
