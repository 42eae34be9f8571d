"""`evalpress convert`."""

import shlex
import sys
from contextlib import redirect_stdout, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from converter.authoring.options import OptionError, Options, is_given
from converter.commands.conversion_output import print_problems, print_table, summary
from converter.inputs.known_evals import read_known_evals
from converter.pipeline.conversion import convert
from converter.search.registry import UnknownFormatError, find_format, installed_formats, is_script
from evalpress import terminal
from evalpress.format.runs.labels import LabelError, parse_label
from evalpress.settings import find_root, load_settings

_SCRIPT = "evalpress.script"


class ConvertCommand(click.Command):
    """Also takes the options that converters add, those of a `--from` script included."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [part for word in args for part in (word.split("=", 1) if word.startswith("--from=") else [word])]
        for flag, value in pairwise(words):
            if flag == "--from" and is_script(value):
                with suppress(UnknownFormatError), redirect_stdout(sys.stderr):
                    ctx.meta[_SCRIPT] = [find_format(value)]
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self.params, *self.added_options(ctx), *super().get_params(ctx)[len(self.params) :]]

    def added_options(self, ctx: click.Context) -> list[click.Option]:
        taken = {name for param in self.params for name in (param.name, *param.opts)}
        added = []
        for format in ctx.meta.get(_SCRIPT) or installed_formats():
            for option in format.options:
                if taken.isdisjoint((option.name, *option.opts)):
                    added.append(option)
                    taken.update((option.name, *option.opts))
        return added


@click.command(cls=ConvertCommand)
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("-o", "--root", type=click.Path(path_type=Path), help="The results root. Default: eval-results.")
@click.option("--from", "format", metavar="FORMAT|SCRIPT.py", help="A format's name, or a converter of your own.")
@click.option("--pattern", "patterns", multiple=True, help="Take labels from paths, as in 'logs/{series}_{step}/**'.")
@click.option("--label", "labels", multiple=True, metavar="NAME=VALUE", help="A label for every run.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out the files and folders that match.")
@click.option("--experiment", metavar="ID", help="The experiment's id, as GROUP/NAME. GROUP/ sets only the group.")
@click.option("--agent", metavar="NAME", help="The agent's name.")
@click.option("--model", metavar="NAME", help="The model's name.")
@click.option("--series", metavar="NAME", help="The training run that a checkpoint belongs to.")
@click.option("--step", type=int, metavar="N", help="A checkpoint's training step. Default: from its name or path.")
@click.option("--started-at", metavar="TIME", help="The start of a run that gives none, in ISO 8601.")
@click.option("--completed-at", metavar="TIME", help="The end of a run that gives none.")
@click.option(
    "--timezone", metavar="ZONE", help="The zone of times that name none, as Europe/Paris or +02:00. Default: UTC."
)
@click.option("--encoding", metavar="NAME", help="The encoding of files that are not Unicode, such as cp1251.")
@click.option(
    "--known-evals",
    type=click.Path(exists=True, dir_okay=False),
    help="Text, CSV, JSON or YAML with the id of every eval, run or not.",
)
@click.option("--metric", metavar="NAME", help="The score that decides the verdict.")
@click.option("--pass-threshold", type=float, metavar="NUMBER", help="The least score that passes. Default: 1.")
@click.option("--estimate-cost", is_flag=True, help="Price token usage where the input has no cost.")
@click.option("--bring-back", is_flag=True, help="Also add the runs that `remove` took out.")
@click.option("--dry-run", is_flag=True, help="Say what would be written, and leave the root alone.")
@click.option("-v", "--verbose", is_flag=True, help="Print every note, and a row for every run.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.pass_context
def command(
    ctx: click.Context,
    /,
    inputs: tuple[str, ...],
    root: Path | None,
    known_evals: str | None,
    labels: tuple[str, ...],
    verbose: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Convert harness output into a results root.

    An INPUT is a file, a folder to search, or a zip or tar file, here or at an s3://, gs://, hf:// or https:// address.
    Without one, it converts the [[inputs]] of the settings. Formats are recognised by content, and converting a run
    again is harmless.

    Example: evalpress convert logs/ -o eval-results
    """
    settings = load_settings()
    common = {param.name for param in command.params}
    added = {name: options.pop(name) for name in list(options) if name not in common}
    try:
        encoding = Options(encoding=options["encoding"]).encoding  # Checked before any file is read with it.
        # What a user's converter prints must not end up in the report.
        with terminal.progress_bar("Converting") as progress, redirect_stdout(sys.stderr):
            report = convert(
                inputs,
                find_root(root, settings),
                known_evals=read_known_evals(known_evals, encoding) if known_evals else (),
                labels=dict(map(parse_label, labels)),
                settings=settings,
                format_options={name: value for name, value in added.items() if is_given(value)},
                progress=progress,
                **options,
            )
    except (LabelError, OptionError, UnknownFormatError) as error:
        raise click.UsageError(terminal.printable(str(error))) from error
    print_problems(report, verbose=verbose)
    if as_json:
        terminal.print_json(report.as_json())
    elif report.snapshots:
        print_table(report, verbose=verbose)
        click.echo(terminal.printable(summary(report)))
        if not report.dry_run:
            click.echo(terminal.printable(f"Next: evalpress view {shlex.quote(str(report.root))}"))
    ctx.exit(1 if report.errors else 0)
