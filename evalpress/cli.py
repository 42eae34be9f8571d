"""The `evalpress` command. A subcommand is imported only when it runs, so that start-up stays quick."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from evalpress.errors import EvalpressError
from evalpress.own_packages import prefer_own_packages
from evalpress.version import __version__

_READING, _UPKEEP = "evalpress.commands", "evalpress.commands.upkeep"
_CONVERTER, _SITE = "converter.commands", "site_builder.commands"
# Section -> command -> (package, summary). The command NAME is `command` in `<package>.NAME`.
SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Bring results in": {
        "convert": (_CONVERTER, "Convert harness output into a results root."),
        "formats": (_CONVERTER, "List the formats that convert reads."),
        "record": (_CONVERTER, "Run a command and record it as an attempt, with its trace."),
        "attach": (_CONVERTER, "Add a trace or an agent transcript to an attempt."),
    },
    "Read them": {
        "view": (_SITE, "Build the site, serve it and open it in a browser."),
        "show": (_READING, "Show the leaderboard, an experiment or an attempt."),
        "board": (_READING, "Show models by benchmarks, as a table, Markdown, CSV, JSON or LaTeX."),
        "compare": (_READING, "Compare two experiments or runs, or gate CI on them."),
        "chart": (_SITE, "Draw measures over steps, dates, a label or another measure, as SVG."),
        "evals": (_READING, "List a benchmark's evals across experiments, the hardest first."),
        "grep": (_READING, "Search questions, answers, transcripts and diffs."),
        "export": (_READING, "Write one row for each attempt or measure, as CSV, JSON Lines or Parquet."),
    },
    "Review them": {
        "annotate": (_CONVERTER, "Add a note, a tag or a corrected verdict to attempts."),
        "label": (_UPKEEP, "Say what stored runs are runs of: their model, engine or step."),
        "remove": (_UPKEEP, "Take a bad run or experiment out."),
    },
    "Share them": {
        "build": (_SITE, "Build a static site."),
        "publish": (_SITE, "Build the site and push it to GitHub Pages."),
        "link": (_SITE, "Print the public URL of an attempt, a report or another page."),
        "copy": (_SITE, "Copy a selection into a self-contained root."),
        "init": (_SITE, "Write evalpress.toml, and a GitHub workflow."),
    },
    "Look after a root": {
        "check": (_UPKEEP, "Validate a root."),
        "history": (_UPKEEP, "List the changes made to a root."),
        "undo": (_UPKEEP, "Take back a change."),
        "prune": (_UPKEEP, "Archive old runs."),
        "config": (_UPKEEP, "Show or set the settings."),
    },
}
PACKAGES = {name: package for commands in SECTIONS.values() for name, (package, _) in commands.items()}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(PACKAGES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in PACKAGES:
            return None
        command: click.Command = importlib.import_module(f"{PACKAGES[cmd_name]}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, commands in SECTIONS.items():
            with formatter.section(section):
                formatter.write_dl([(name.ljust(8), summary) for name, (_, summary) in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a pager or `head` stops reading.
        except (EvalpressError, OSError, MemoryError) as error:
            from evalpress.terminal import describe_error, printable

            raise click.ClickException(printable(describe_error(error))) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="evalpress")
def cli() -> None:
    """Convert LLM eval results to one format, read them, and publish them as a static site.

    Start with: evalpress view PATH_TO_YOUR_RESULTS
    """


def main() -> None:
    prefer_own_packages()
    # Records and rows hold no cycles. Looking for some, as they pile up and again at exit, costs a fifth of a command.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file or a pipe in its code page. A terminal's encoding may lack some characters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # On Windows click would expand variables and wildcards even within quotes, and so put a key in `init --run`.
    cli([_with_home(word) for word in sys.argv[1:]], prog_name="evalpress", windows_expand_args=False)


def _with_home(word: str) -> str:
    """Windows' shells leave `~` to the program."""
    return os.path.expanduser(word) if sys.platform == "win32" and word[:2] in ("~", "~/", "~\\") else word
