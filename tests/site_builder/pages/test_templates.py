"""What a user's template gets, and what it cannot reach."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path

import pytest

from site_builder.pages import html_pages
from site_builder.pages.frozen import PageExperiment, PageRun
from site_builder.pages.rendering import TEMPLATES
from tests.site_builder.planted import api_key
from tests.support import PROJECT, day, write_run

RELEASED_BLOCKS = {
    "base.html": "title head header content footer",
    "overview.html": "intro notices groups",
    "experiment.html": "heading figures attempts history details",
    "snapshot.html": "heading figures attempts history details",
}


@pytest.fixture
def build(run, tmp_path):
    for number in (1, 2):
        record = {"verdict": "failed", "error": f"no {api_key(1)}", "usage": {"inputTokens": 1, "outputTokens": 1}}
        write_run("eval-results", "qa/bot", {"a": record}, model=api_key(2), started_at=day(number))
    (tmp_path / "mine").mkdir()
    (tmp_path / "evalpress.toml").write_text('site.templates = "mine"')

    def with_block(template, block, body, exit_code=0):
        text = f'{{% extends "default/{template}" %}}{{% block {block} %}}{body}{{% endblock %}}'
        (tmp_path / "mine" / template).write_text(text)
        output = run("build", exit_code=exit_code).output
        return output if exit_code else "".join(page.read_text() for page in tmp_path.glob("eval-site/**/*.html"))

    return with_block


@pytest.mark.parametrize(
    ("template", "block"), [(name, block) for name, blocks in RELEASED_BLOCKS.items() for block in blocks.split()]
)
def test_each_released_block_can_be_extended(build, template, block):
    if template == "base.html" and block in ("title", "content"):
        template = "overview.html"  # The pages fill these two themselves.
    assert "MINE" in build(template, block, "{{ super() }}MINE")


def test_released_names_give_masked_values(build):
    body = "<{{ experiment.rows[0].reason }}|{{ runs[0].model }}|{{ runs[0].figures.evals }}>"
    assert "<no [REDACTED]|[REDACTED]|1>" in build("experiment.html", "details", body)


@pytest.mark.parametrize(
    "expression",
    [
        "experiment.attempts()|list",
        "snapshot.attempts",
        "snapshot.path",
        "site.selection.attempts()",
        "site.title_of.__func__.__globals__",
        "experiment.rows.clear()",
    ],
)
def test_a_template_can_neither_read_the_root_nor_change_its_values(build, expression):
    message = build("experiment.html", "details", f"{{{{ {expression} }}}}", exit_code=1)
    assert "experiment.html, line 1" in message
    assert "sk-" not in message


def test_all_that_templates_get_is_plain_frozen_data(run, monkeypatch):
    contexts, render = [], html_pages.render
    monkeypatch.setattr(
        html_pages, "render", lambda *names, **values: contexts.append(values) or render(*names, **values)
    )
    run("build", PROJECT / "sample_results")
    pending, seen = [contexts], set()
    while pending:
        if id(value := pending.pop()) in seen:
            continue
        seen.add(id(value))
        if is_dataclass(value):
            assert value.__dataclass_params__.frozen, type(value)
            pending += vars(value).values()
        elif isinstance(value, Mapping):
            pending += value.values()
        elif isinstance(value, list | tuple | frozenset):
            pending += value
        else:
            assert value is None or isinstance(value, str | int | float | datetime) or callable(value), type(value)
    assert len(seen) > 1000


def test_the_docs_name_only_values_that_exist():
    page = (PROJECT / "docs/templates.md").read_text()
    for heading, kind in (("An experiment", PageExperiment), ("A run", PageRun)):
        rows = re.findall(r"(?m)^\| (`.*?) \|", page.split(f"### {heading}")[1].split("\n#")[0])
        names = set(re.findall(r"`(\w+)", " ".join(rows)))
        assert len(names) > 5
        assert names <= {*dir(kind), *(field.name for field in fields(kind))}


def test_the_templates_are_found_in_a_checkout():
    assert Path(PROJECT, "templates") == TEMPLATES
