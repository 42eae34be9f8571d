"""The docs' commands print what is shown, their flags exist, and their links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import click
import pytest

import site_builder
from evalpress.cli import PACKAGES, cli
from tests.support import PROJECT

PAGES = [*sorted(PROJECT.glob("*.md")), *sorted((PROJECT / "docs").rglob("*.md"))]
FOLDERS = {"sample_results": "sample_results", "examples": "examples", "fixtures": "tests/converter/fixtures"}


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return "".join(found).replace("\\\n", " ").splitlines()


def shown_commands(page):
    """Each `$ command` of the page's console blocks, with the lines shown under it."""
    commands = []
    for line in blocks(page, "console"):
        if line.startswith("$ "):
            commands.append((line[2:], []))
        else:
            commands[-1][1].append(line)
    return commands


def is_shown(printed, shown):
    """In a line, `...` stands for any text. As a line of its own, it stands for any number of lines."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"
        for line in shown
    )
    return bool(re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in printed.splitlines())))


def test_only_dots_stand_for_what_varies():
    assert is_shown("took 3 s\na\nb\nend\n", ["took ... s", "...", "end"])
    assert not is_shown("1 run\n", ["2 runs"])
    assert not is_shown("1 run\nWarning\n", ["1 ..."])
    assert not is_shown("1 run\n", [])


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(PROJECT).as_posix())


def command_named(name):
    return cli.get_command(click.Context(cli), name)


def flags_of(command):
    return {flag for param in command.params for flag in (*param.opts, *param.secondary_opts) if flag[0] == "-"}


@each(list(filter(shown_commands, PAGES)))
@pytest.mark.posix
def test_the_commands_of_a_page_print_what_it_shows(page, tmp_path):
    commands = shown_commands(page)
    for name, folder in FOLDERS.items():
        if any(name in command for command, _ in commands):
            shutil.copytree(PROJECT / folder, tmp_path / name)
    environment = {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    environment |= {"COLUMNS": "200", "GIT_CONFIG_GLOBAL": os.devnull}
    folder = tmp_path
    for command, shown in commands:
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
            continue
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, check=False)
        out, err = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == 0, f"{command}\n{err}"
        # A page may leave out what goes to stderr, or show it before or after the results.
        assert any(is_shown(printed, shown) for printed in (out, err + out, out + err)), f"$ {command}\n{out}{err}"


@each([page for page in PAGES if any(line.startswith("evalpress ") for line in blocks(page, "sh"))])
def test_the_commands_that_need_a_remote_or_never_end_are_spelled_right(page):
    for line in blocks(page, "sh"):
        if line.startswith("evalpress "):
            _, name, *words = shlex.split(re.split(r" -- | \| ", line)[0], comments=True)
            flags = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
            assert flags <= {"--help", *flags_of(command_named(name))}, line


@each(PAGES)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_leads_to_the_index_and_that_to_every_page():
    assert "](docs/README.md)" in (PROJECT / "README.md").read_text("utf-8")
    linked = re.findall(r"\]\(([\w-]+\.md)", (PROJECT / "docs/README.md").read_text("utf-8"))
    assert {"README.md", *linked} == {page.name for page in (PROJECT / "docs").glob("*.md")}


@pytest.mark.parametrize("name", PACKAGES)
def test_the_commands_page_names_every_flag(name):
    sections = (PROJECT / "docs/commands.md").read_text("utf-8").split("\n## ")
    [section] = [each for each in sections if each.startswith(f"{name}\n")]
    assert flags_of(command_named(name)) <= set(re.findall(r"--?[A-Za-z][\w-]*", section))


def test_the_site_builders_public_names_are_documented():
    page = (PROJECT / "docs/python-api.md").read_text("utf-8")
    assert [name for name in site_builder.__all__ if f"`{name}" not in page] == []
