"""The joined scripts do what their modules say, and a page loads only those that it uses."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from site_builder.pages.scripts import join_modules
from tests.support import PROJECT, write_run

MODULES = PROJECT / "templates/js"
PARSER = PROJECT / "node_modules/prettier/plugins/acorn.js"

# Each module's statements as a real parser reads them, but for how they import and export.
SYNTAX_TREES = """([sources, scripts]) => {
  const parse = (text) => prettierPlugins.acorn.parsers.acorn.parse(text, {}).body;
  const plain = (statements) => statements.map((statement) => JSON.stringify(statement, (key, node) => {
    if (typeof node === "bigint") return `${node}n`;
    while (node?.type === "ParenthesizedExpression") node = node.expression;
    if (node?.type === "ImportExpression" || node?.callee?.name === "$import") return "import()";
    return /^(start|end|range|loc|extra|__.*)$/.test(key) ? undefined : node;
  }));
  const written = {}, joined = {};
  for (const [name, source] of Object.entries(sources)) {
    const statements = parse(source).filter((node) => node.type !== "ImportDeclaration");
    written[name] = plain(statements.map((node) => node.declaration ?? node));
  }
  JSON.stringify(scripts.map(parse), (_, node) => {
    if (typeof node === "bigint") return undefined;
    if (node?.operator !== "??=" || node.left.object?.name !== "$modules") return node;
    const isImport = (statement) => statement.declarations?.[0].init?.object?.name === "$modules";
    joined[node.left.property.value] = plain(node.right.callee.body.body.slice(0, -1).filter((s) => !isImport(s)));
  });
  return [written, joined];
}"""


def modules_loaded(page, site):
    files = [site / match[0] for url in page.requested if (match := re.search(r"assets/\w+\.js$", url))]
    return [re.findall(r'^\$modules\["(.*)"\] \?\?=', file.read_text("utf-8"), re.MULTILINE) for file in files]


def test_every_module_is_joined_and_dropping_comments_and_indentation_changes_no_code(page, sample_site):
    if not PARSER.is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Prettier is not installed: run `npm ci`")
    sources = {file.relative_to(MODULES).as_posix(): file.read_text("utf-8") for file in MODULES.rglob("*.js")}
    scripts = [file.read_text("utf-8") for file in sample_site.glob("assets/*.js")]
    join_modules(MODULES, lambda script: scripts.append(script.decode()) or "unlock.js", main="shell/unlock.js")
    page.add_script_tag(path=PARSER)
    written, joined = page.evaluate(SYNTAX_TREES, [sources, scripts])
    written = {name: statements for name, statements in written.items() if statements}
    assert [name for name in sorted({*written, *joined}) if written.get(name) != joined.get(name)] == []


def test_modules_keep_their_scopes_and_run_once_whichever_script_brings_them(page, tmp_path):
    folder = tmp_path / "js"
    shutil.copytree(MODULES / "base", folder / "base")
    view = 'import { next } from "./counter.js";\nconst name = "NAME";\nexport const seen = name + next();\n'
    sources = {
        "main.js": 'const name = "main";\n'
        'window.loading = Promise.all([import("./a.js"), import("./b.js"), import("./a.js")]);\n',
        "a.js": view.replace("NAME", "a"),
        "b.js": view.replace("NAME", "b"),
        "counter.js": "let count = 0;\nexport function next() {\n  return ++count;\n}\n",
    }
    for name, source in sources.items():
        (folder / name).write_text(source)

    def add_script(script):
        name = f"{len(list(tmp_path.iterdir()))}.js"
        (tmp_path / name).write_bytes(script)
        return name

    first, *later = join_modules(folder, add_script)
    (tmp_path / "index.html").write_text(f'<meta charset="utf-8"><script src="{first}"></script>')
    page.goto((tmp_path / "index.html").as_uri())
    assert [module["seen"] for module in page.evaluate("loading")] in (["a1", "b2", "a1"], ["a2", "b1", "a2"])
    assert sorted(url.rpartition("/")[2] for url in page.requested[2:]) == sorted(later)


def test_a_link_loads_its_own_view_and_no_other(page, sample_site, samples, address_of):
    attempt = next(each for each in samples.attempts() if each.events())
    page.goto(f"{address_of(sample_site)}#/attempt/{attempt.locator}")
    expect(page.locator(".event").first).to_be_visible()
    first, own = modules_loaded(page, sample_site)
    assert [name for name in first + own if name.startswith(("views/", "lists/", "compare/"))] == ["views/attempt.js"]
    assert "artifacts/trace.js" not in first + own and "views/attempt.js" in own
    page.evaluate("location.hash = '#/matrix'")
    expect(page.get_by_role("heading", name="Evals by experiment")).to_be_visible()
    matrix = [name for script in modules_loaded(page, sample_site)[2:] for name in script]
    assert "views/matrix.js" in matrix
    assert set(first).isdisjoint(matrix)


def test_a_view_whose_script_is_missing_says_so_and_is_tried_again(page, visit, tmp_path):
    write_run(tmp_path / "root", "e", {"a": "passed"})
    site = visit("index.html")
    (site / "assets").rename(site / "away")
    page.get_by_role("link", name="Matrix").first.click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"assets/\w+\.js did not load"))
    page.errors.clear()
    (site / "away").rename(site / "assets")
    page.get_by_role("link", name="Go to the overview").click()
    page.get_by_role("link", name="Matrix").first.click()
    expect(page.get_by_role("heading", name="Evals by experiment")).to_be_visible()
