"""A page is rendered again exactly when it would come out otherwise."""

import shutil
from dataclasses import replace

import pytest

from evalpress.settings import Settings
from evalpress.settings.defaults import ExperimentSettings, GroupSettings, SiteSettings
from site_builder import build_site
from site_builder.pages import html_pages
from tests.support import day, digests, scored, write_run


@pytest.fixture
def root(tmp_path):
    for number in (2, 3, 4):
        write_run(tmp_path / "root", "quiz/a", {"x": "passed", "y": "failed"}, started_at=day(number))
    write_run(tmp_path / "root", "quiz/b", {"x": "failed"}, started_at=day(4))
    return tmp_path / "root"


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(html_pages, "FIRST_RUNS", 2)
    return tmp_path / "site"


def test_a_new_run_renders_no_other_runs_page_nor_another_experiments(root, site, monkeypatch):
    build_site(root, site)
    write_run(root, "quiz/a", {"x": "failed"}, started_at=day(9))
    render, paths = html_pages.render, []
    monkeypatch.setattr(html_pages, "render", lambda *how, **it: paths.append(it["path"]) or render(*how, **it))
    build_site(root, site)
    rendered = sorted(path.removeprefix("experiments/") for path in paths if path.startswith("experiments/"))
    assert rendered[1:] == ["quiz--a/badge.svg", "quiz--a/index.html", "quiz--a/runs.html"]
    assert day(9)[:10] in rendered[0]


def test_no_page_is_rendered_if_nothing_has_changed(root, site, monkeypatch):
    first = build_site(root, site)
    monkeypatch.setattr(html_pages, "render", lambda *how, **it: pytest.fail(f"{it['path']} was rendered."))
    assert build_site(root, site) == replace(first, unchanged_snapshots=4)


def test_after_any_change_the_site_is_that_of_a_cold_build(root, site, tmp_path, monkeypatch):
    settings = Settings()

    def check(**changed):
        nonlocal settings
        settings = replace(settings, **changed)
        build_site(root, site, settings)
        assert digests(site) == digests(build_site(root, tmp_path / "cold", settings, use_cache=False).output)

    check()
    earliest = write_run(root, "quiz/a", {"x": "failed", "z": "passed"}, started_at=day(1))
    check()
    write_run(root, "quiz/a", {"x": {"verdict": "passed", "estimatedCostUSD": 2}}, started_at=day(5), finished=False)
    check()
    shutil.rmtree(earliest.path)
    check()
    for file in root.glob("quiz_a/*/y/a0/result.json"):
        file.write_text(file.read_text().replace('"failed"', '"errored"'))
    check()
    write_run(root, "quiz/c", scored([0.2, 0.9]) | {"x": "passed"}, started_at=day(20))
    check(title="Ours", base_url="https://example.com/")
    check(groups={"quiz": GroupSettings(title="The quiz", measure="judge_score")})
    check(experiments={"quiz/a": ExperimentSettings(title="First")})
    check(experiments={"quiz/a": ExperimentSettings(title="First", notes="A note.")})
    monkeypatch.setenv("MADE_UP_API_KEY", "qu0kka-7Fx2-lantern-93")
    check(notes="We used qu0kka-7Fx2-lantern-93.")
    monkeypatch.delenv("MADE_UP_API_KEY")
    check()
    for colour in ("red", "tan"):
        (css := tmp_path / "own.css").write_text(f"h1 {{ color: {colour} }}")
        check(site=SiteSettings(css=(css,)))
    (root / "broken" / "run").mkdir(parents=True)
    (root / "broken" / "run" / "snapshot.json").write_text("{")
    check()
    (site / "index.html").write_bytes((site / "index.html").read_bytes()[::-1])
    check()
    edited, deleted = sorted(site.glob("experiments/quiz--a/2*.html"))[:2]
    edited.write_text("By hand.")
    deleted.unlink()
    check()


def test_a_users_template_that_shows_other_runs_is_always_rendered(root, site, tmp_path):
    (templates := tmp_path / "templates").mkdir()
    (templates / "snapshot.html").write_text("{{ site.runs|length }} runs")
    settings = Settings(site=SiteSettings(templates=templates))
    build_site(root, site, settings)
    write_run(root, "quiz/b", {"x": "failed"}, started_at=day(5))
    build_site(root, site, settings)
    assert {page.read_text() for page in site.glob("experiments/*/2*.html")} == {"5 runs"}
    build_site(root, site, Settings())
    assert all("Run of" in page.read_text() for page in site.glob("experiments/*/2*.html"))
