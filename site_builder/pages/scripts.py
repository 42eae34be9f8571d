"""Joins the browser's ES modules into classic scripts, because browsers load no module from `file://`.

Each module becomes a function that runs once and returns its exports. This is not a JavaScript parser: it reads
the forms in `_FORMS` as Prettier writes them, and refuses every other import and export.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from evalpress.errors import EvalpressError
from site_builder.code_version import code_version, digest
from site_builder.interfaces import WHOLE_SITE, Cache

_LOADER = "base/script_loader.js"

_FORMS = (
    'Write `import { a, b } from "./file.js";` or `export` before `function`, `async function`, `class` or `const` '
    'at the start of a line, or `import("./file.js")` in a function.'
)
_PATH = r'"(?P<path>\.\.?/[\w./-]+\.js)"'
_IMPORT = re.compile(rf"^import \{{(?P<names>\s*(?:\w+,\s*)*\w+,?\s*)\}} from {_PATH};$", re.MULTILINE)
_IMPORT_ON_DEMAND = re.compile(rf"(?<![\w$.])import\({_PATH}\)")
_EXPORT = re.compile(r"^export (?=(?:function|async function|class|const) (\w+)[ (])", re.MULTILINE)
_OTHER_MODULE_SYNTAX = re.compile(
    r"(?:^|;) *(?:import|export)\b(?!:)|(?<![\w$.])import(?:\(|\.meta\b)|^(?:(?:const|let) [^=\n]+= )?await\b",
    re.MULTILINE,
)
_COMMENT = re.compile(r"^ *//.*|^ */\*(?s:.*?)\*/|/\*\* @type .*?\*/ ?", re.MULTILINE)

_FIRST_SCRIPT = """(() => {{
"use strict";
const $modules = {{}}, $scripts = {scripts};
const $import = (name) =>
$modules["{loader}"].loadScript($scripts[name], (define) => (define($modules, $import), $modules[name]));
{definitions}}})();
"""
_LATER_SCRIPT = """evalpressModules(($modules, $import) => {{
"use strict";
{definitions}}});
"""


@dataclass(frozen=True)
class _Module:
    imports: list[str]
    imports_on_demand: list[str]
    exports: list[str]
    definition: str


def kept_scripts(folder: Path, add_script: Callable[[bytes], str], cache: Cache) -> list[str]:
    """As `join_modules`, which takes a tenth of a small build, but only if a module has changed since the last."""
    modules = [(file.name, hashlib.sha256(file.read_bytes()).digest()) for file in sorted(folder.rglob("*.js"))]
    version = digest(code_version(), modules)
    last_version, kept = cache.load(WHOLE_SITE, "scripts") or (None, [])
    if version == last_version:
        return list(map(add_script, kept))
    scripts: dict[str, bytes] = {}

    def add(script: bytes) -> str:
        scripts[file := add_script(script)] = script
        return file

    files = join_modules(folder, add)
    cache.save(WHOLE_SITE, "scripts", (version, [scripts[file] for file in files]))
    return files


def join_modules(folder: Path, add_script: Callable[[bytes], str], main: str = "main.js") -> list[str]:
    """Makes a script of `main` and what it imports, and one more for each module that an `import()` names.

    `add_script` stores a script and returns its file. The first of the files returned is the one for pages to load.
    A module that only later scripts need is in each of them, so that a view costs one request.
    """
    graph = _ModuleGraph(folder, main)
    first = graph.needed_by([_LOADER, main])
    files = {}
    for name in sorted({name for module in graph.modules.values() for name in module.imports_on_demand}):
        if name in first:
            raise EvalpressError(
                f"{folder / name}: an import() asks for it, but every page has it already. Import it in one way only."
            )
        later = [each for each in graph.needed_by([name]) if each not in first]
        files[name] = add_script(_LATER_SCRIPT.format(definitions=graph.definitions(later)).encode())
    script = _FIRST_SCRIPT.format(scripts=json.dumps(files), loader=_LOADER, definitions=graph.definitions(first))
    return [add_script(script.encode()), *files.values()]


class _ModuleGraph:
    """Every module that the main one leads to, by its path in the folder."""

    def __init__(self, folder: Path, main: str) -> None:
        self._folder = folder
        self.modules: dict[str, _Module] = {}
        for name in (_LOADER, main):
            self._read([name])

    def needed_by(self, names: Iterable[str]) -> list[str]:
        """These modules and all that they import, each after its own imports."""
        needed: dict[str, None] = {}

        def visit(name: str) -> None:
            if name not in needed:
                for imported in self.modules[name].imports:
                    visit(imported)
                needed[name] = None

        for name in names:
            visit(name)
        return list(needed)

    def definitions(self, names: Iterable[str]) -> str:
        return "".join(self.modules[name].definition for name in names)

    def _read(self, chain: list[str]) -> None:
        """Reads the last of a chain of modules, of which each imports the next."""
        name = chain[-1]
        if name in self.modules:
            return
        # Lines keep their numbers until the last step, for the errors' sake.
        source = _COMMENT.sub(_line_ends, (self._folder / name).read_text("utf-8"))
        imports: list[str] = []
        imports_on_demand: list[str] = []

        def refusal(match: re.Match[str], cause: str) -> EvalpressError:
            line = match.string.count("\n", 0, match.start()) + 1
            return EvalpressError(f"{self._folder / name}, line {line}: {cause}")

        def follow(match: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), match["path"]))
            if target.startswith("../") or not (self._folder / target).is_file():
                raise refusal(match, f"{match['path']} is not a module in {self._folder}. Correct the path.")
            if target in chain:
                cycle = " -> ".join([*chain[chain.index(target) :], target])
                raise refusal(match, f"the imports form a cycle, {cycle}. Move what they share to a module of its own.")
            self._read([*chain, target])
            return target

        def bind(match: re.Match[str]) -> str:
            imports.append(target := follow(match))
            names = re.findall(r"\w+", match["names"])
            if missing := [each for each in names if each not in self.modules[target].exports]:
                raise refusal(match, f"{target} does not export {missing[0]}. Export it, or correct the name.")
            return f'const {{{",".join(names)}}} = $modules["{target}"];{_line_ends(match)}'

        def defer(match: re.Match[str]) -> str:
            imports_on_demand.append(target := follow(match))
            return f'$import("{target}")'

        exports = _EXPORT.findall(source)
        body = _EXPORT.sub("", _IMPORT_ON_DEMAND.sub(defer, _IMPORT.sub(bind, source)))
        if other := _OTHER_MODULE_SYNTAX.search(body):
            raise refusal(other, f"this form of import, export or await cannot be joined. {_FORMS}")
        code = "".join(f"{line.strip(' ')}\n" for line in body.split("\n") if line.strip(" "))
        definition = f'$modules["{name}"] ??= (() => {{\n{code}return {{{",".join(exports)}}};\n}})();\n'
        self.modules[name] = _Module(imports, imports_on_demand, exports, definition)


def _line_ends(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")
