from pathlib import Path

import click

from evalpress import Results, Selection, wording
from evalpress.changes.curation.other_copies import drop_cleared_entries
from evalpress.changes.root_copy import copy_results
from evalpress.commands.selection_options import selection_options, skipped_in, warn_skipped
from evalpress.errors import EvalpressError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.masking import Masker
from evalpress.masking.masked_copy import MaskedCopy, copy_masked
from evalpress.query.targets import Targets
from evalpress.settings import find_root, load_settings
from evalpress.terminal import note, print_json, printable
from site_builder.commands.site_options import artifact_kinds
from site_builder.output.site_build import describe_findings


@click.command("copy")
@click.argument("names", metavar="[WHAT] [DESTINATION]", nargs=-1)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The destination: a new or an empty folder.")
@selection_options
@click.option("--all", "everything", is_flag=True, help="Every run, whole.")
@click.option("--artifacts", callback=artifact_kinds, metavar="KINDS", help="Only these, as events,sources; or none.")
@click.option("--redact", is_flag=True, help="Mask secrets; leave out cleared reviews, extra.json, unknown files.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(
    names: tuple[str, ...],
    output: Path | None,
    root: Path | None,
    experiments: tuple[str, ...],
    evals: tuple[str, ...],
    latest: bool,
    everything: bool,
    artifacts: tuple[str, ...] | None,
    redact: bool,
    as_json: bool,
) -> None:
    """Copy a selection into a self-contained root. WHAT is a path, a group, an experiment or a run, as for `show`.

    Example: evalpress copy quiz -o to-share --redact
    """
    if not output and names:
        output, names = Path(names[-1]), names[:-1]
    if not output or len(names) > 1:
        raise click.UsageError("Give one destination, as in: evalpress copy -o NEW_FOLDER")
    if everything and (latest or evals):
        raise click.UsageError("--all copies whole runs, so it goes with neither --latest nor --eval.")
    settings = load_settings()
    target = Targets(find_root(root, settings)).find(names[0] if names else None)
    if output.resolve().is_relative_to(target.path.resolve()):
        raise EvalpressError(f"{output} is inside {target.path}, whose runs would then be there twice. Name another.")
    selection = target.select(experiments, evals, latest=latest)
    source: Selection | Results = target.narrowed(selection) if everything else selection
    kinds = tuple(ARTIFACT_KINDS) if artifacts is None else artifacts
    if redact:
        copy = copy_masked(source, output, Masker(settings.masking.patterns), kinds)
        list(drop_cleared_entries(output, (each.relative_to(output).as_posix() for each in output.rglob("*.json"))))
    else:
        copy = MaskedCopy(copy_results(source, output, artifacts=kinds), [], {})
    warn_skipped(skipped_in(target.results, selection))
    _print(copy, output, as_json=as_json)


def _print(copy: MaskedCopy, output: Path, *, as_json: bool) -> None:
    report, findings, _ = copy
    if findings:
        note(f"Masked {wording.plural(sum(each.times for each in findings), 'secret')}:\n{describe_findings(findings)}")
    if report.private_files_left_out:
        note(f"Left out {wording.plural(report.private_files_left_out, 'file')}: extra.json, or unknown to the format.")
    if as_json:
        counts = {"snapshots": report.snapshots, "attempts": report.attempts}
        print_json({"path": str(output), **counts, "findings": [finding._asdict() for finding in findings]})
    else:
        counted = f"{wording.plural(report.attempts, 'attempt')} in {wording.plural(report.snapshots, 'run')}"
        click.echo(printable(f"Copied {counted} to {output}."))
