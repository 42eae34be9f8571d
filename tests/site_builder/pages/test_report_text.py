"""A report's Markdown, its files, and its place in the site."""

import base64
import re

import pytest

from tests.site_builder.pages.made_up_study import block, words_of, write_study
from tests.site_builder.planted import api_key
from tests.site_builder.sites import text_of
from tests.support import digests

PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")


@pytest.fixture
def folder(tmp_path):
    write_study(tmp_path / "eval-results")
    (tmp_path / "evalpress.toml").write_text('site.reports = "reports"\nbase_url = "https://example.org/evals/"\n')
    (tmp_path / "reports").mkdir()
    return tmp_path / "reports"


@pytest.fixture
def build(run, folder):
    def with_report(text, *options, exit_code=0):
        (folder / "finding.md").write_bytes(text if isinstance(text, bytes) else text.encode())
        result = run("build", *options, exit_code=exit_code)
        page = folder.parent / "eval-site/reports/finding/index.html"
        return " ".join(result.stderr.split()) if exit_code else page.read_text("utf-8")

    return with_report


def test_a_report_has_anchors_contents_tables_footnotes_and_maths(build, folder):
    page = build(
        "# Early is *best*\n\nIt costs $5 or $10.[^1] And $p_1$, \\(q^2\\).\n\n## Board\n\n### Same\n\n### Same\n\n"
        "$$\n\\frac{a}{b}\n$$\n\n| a | b |\n| - | -: |\n| 1 | 2 |\n\n[^1]: Made up.\n"
    )
    assert re.findall(r"<h1>(.*?)</h1>", page) == ["Early is best"]
    anchors = re.findall(r'<h[23] id="(.*?)"', page)
    assert anchors == ["board-1", "same", "same-1"]
    assert re.findall(r'href="#(.*?)"', page.partition('class="contents"')[2].partition("</nav>")[0]) == anchors
    assert page.count("<math") == 3 and "It costs $5 or $10." in page and "style=" not in page
    assert 'class="align-right"' in page and 'href="#fn1"' in page and 'id="fn1"' in page
    assert '<meta property="og:description" content="It costs $5 or $10. And p_1, q^2.">' in page
    assert '<meta property="og:url" content="https://example.org/evals/reports/finding/index.html">' in page
    assert 'href="reports/finding/index.html"><b>Early is best' in (folder.parent / "eval-site/index.html").read_text(
        "utf-8"
    )


def test_html_stays_text_and_a_comment_stays_unseen(build):
    page = build(
        '---\ntitle: "<i>Mine</i>"\n---\n<script>alert(1)</script>\n\nA <img src=x onerror=alert(2)> <!-- own -->'
        " [b](javascript:alert(3))\n\n<!-- private\n\nthoughts -->\n"
    )
    assert "<script>alert(1)</script> A <img src=x onerror=alert(2)> [b](javascript:alert(3))" in words_of(page)
    assert not re.search(r"<script>alert|<img|<i>|href=\"javascript|private|thoughts|own --", page)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_report_may_be_saved_as_windows_does(build, encoding):
    text = "---\ntitle: Café résumé\n---\nNaïve text, déjà vu.\n" + block("board \\\n  --column\N{NO-BREAK SPACE}sums")
    assert build(text.replace("\n", "\r\n").encode(encoding)) == build(text)


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("title: A\nasof: 2026-03-01", 'line 3: the front matter has no key "asof". Did you mean as_of?'),
        ("title: A\nas_of: 1/3/26", "line 3: as_of is"),
        ("title: A: B", "line 2: the front matter is no YAML"),
    ],
)
def test_wrong_front_matter_is_named(build, front, message):
    assert message in build(f"---\n{front}\n---\nText.", exit_code=1)


def test_an_image_in_the_folder_is_part_of_the_page(build, folder):
    (folder / "art").mkdir()
    (folder / "art/a dot.gif").write_bytes(PIXEL)
    assert f'src="data:image/gif;base64,{base64.b64encode(PIXEL).decode()}" alt="A dot"' in build(
        "![A dot](<art/a dot.gif>)"
    )
    assert "Did you mean a dot.gif?" in build("![](art/a-dot.gif)", exit_code=1)


@pytest.mark.parametrize(
    "address",
    [
        "../own.gif",
        "%2e%2e/own.gif",
        "..%5Cown.gif",
        "{outside}",
        "notes.txt",
        "https://example.org/a.gif",
        "//host/a.gif",
    ],
)
def test_a_report_reads_nothing_but_images_in_its_own_folder(build, folder, address):
    (outside := folder.parent / "own.gif").write_bytes(PIXEL)
    (folder / "notes.txt").write_text("Not for others.")
    assert "finding.md, line 3: " in build(f"Text.\n\n![]({address.format(outside=outside.as_posix())})", exit_code=1)


@pytest.mark.posix
def test_a_link_on_disk_does_not_lead_out_of_the_folder(build, folder):
    (outside := folder.parent / "own.gif").write_bytes(PIXEL)
    (folder / "near.gif").symlink_to(outside)
    assert "outside the report's folder" in build("![](near.gif)", exit_code=1)
    (folder / "other.md").symlink_to(folder.parent / "evalpress.toml")
    assert "other.md: it is a link" in build("Text.", exit_code=1)


def test_secrets_in_a_report_are_masked(build, folder):
    keys = [api_key(seed) for seed in range(7)]
    (folder / "drawing.svg").write_text(f"<svg><text>{keys[5]}</text></svg>")
    text = (
        f"---\ntitle: On {keys[0]}\n---\n## With {keys[1]}\n\n`{keys[2]}` [a](https://example.org/?key={keys[3]})\n"
        f"{keys[4].replace('-', chr(92) + '-')} ![](drawing.svg)\n" + block(f"chart --title {keys[6]}")
    )
    image = base64.b64decode(re.search(r"svg\+xml;base64,([^\"]*)", build(text))[1]).decode()
    assert "[REDACTED" in image
    assert [key for key in keys if key[12:] in text_of(folder.parent / "eval-site") + image] == []
    assert "report finding text" in build(text, "--fail-on-secret", exit_code=1)


def test_links_lead_to_other_reports_and_pages(build, folder):
    (folder / "Second Look.md").write_text("Text.")
    page = build("[a](Second%20Look.md#top) [b](benchmarks/quiz/) [c](#/matrix) [d](#here)")
    assert re.findall(r'href="([^"]*)">[a-d]<', page) == [
        "../../reports/second-look/index.html#top",
        "../../benchmarks/quiz/index.html",
        "../../index.html#/matrix",
        "#here",
    ]
    assert "Did you mean Second Look.md?" in build("[a](second-look.md)", exit_code=1)


def test_only_named_reports_are_published_and_a_removed_one_goes(run, build, folder):
    (folder / "drafts").mkdir()
    for unnamed in (folder / "drafts/idea.md", folder / ".finding.md", folder.parent / "README.md"):
        unnamed.write_text("Not yet.")
    build("Text." + block("board") + block("chart"))
    assert "Not yet" not in text_of(folder.parent / "eval-site")
    run("build", "-o", "again")
    assert digests(folder.parent / "again") == digests(folder.parent / "eval-site")
    (folder / "finding.md").unlink()
    run("build")
    assert not list(folder.parent.glob("eval-site/reports/*/*"))


def test_link_gives_the_address_of_any_page(run, build, folder):
    build("Text.")
    site, base = folder.parent / "eval-site", "https://example.org/evals/"
    assert run("link", "reports/finding.md").stdout == run("link", "finding").stdout == f"{base}reports/finding/\n"
    pages = [run("link", name).stdout.strip() for name in ("quiz", "sums", "lab/plain", "lab/plain~0")]
    assert len(set(pages)) == 4
    for path in (each.removeprefix(base) for each in pages):
        assert (site / (path + "index.html" * path.endswith("/"))).is_file()
    assert (
        run("link", "lab/plain", "lab/calm-step50").stdout == f"{base}#/compare?base=lab--plain&new=lab--calm-step50\n"
    )
    assert "has no address of its own" in run("link", "engine=v1", exit_code=1).stderr
    run("config", "set", "site.encrypt", "true")
    assert run("link", "finding").stdout == f"{base}?page=reports/finding/index.html\n"
