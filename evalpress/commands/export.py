import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import click

from evalpress import wording
from evalpress.commands.output_file import opened_output, replaced_whole
from evalpress.commands.redact_option import masker_for, redact_option
from evalpress.commands.selection_options import selection_options, skipped_in, warn_skipped, where_option
from evalpress.fields import present
from evalpress.masking import Masker
from evalpress.masking.sightings import Sightings
from evalpress.query.finding.conditions import Where
from evalpress.query.selection import SelectedExperiment, select_snapshot
from evalpress.query.suites import Suites
from evalpress.query.targets import Targets
from evalpress.reports.exports.arrow_tables import arrow_table
from evalpress.reports.exports.attempt_export import attempt_cells, attempt_columns
from evalpress.reports.exports.every_eval_ever import Submitter, write_every_eval_ever
from evalpress.reports.exports.label_columns import label_columns
from evalpress.reports.exports.table_files import Cell, write_csv, write_json_lines
from evalpress.reports.exports.totals_export import TOTAL_COLUMNS, total_cells
from evalpress.reports.report_masking import ReportMasking
from evalpress.settings import find_root, load_settings, with_words_of_root
from evalpress.terminal import note, warn

_EVERY_EVAL_EVER = "every-eval-ever"
_STYLES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}


@click.command("export")
@click.argument("name", metavar="[WHAT]", required=False)
@selection_options
@where_option
@click.option("--all", "everything", is_flag=True, help="The attempts of every run.")
@click.option("--totals", is_flag=True, help="One row for each measure, and not for each attempt.")
@click.option("--full", is_flag=True, help="Add the question, answer, target, whole reason, metadata and review.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["csv", "jsonl", "parquet", _EVERY_EVAL_EVER]),
    help="Default: csv, or what FILE's name ends in.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Default: stdout. For every-eval-ever, a folder.",
)
@click.option("--bom", is_flag=True, help="Start the CSV with the mark by which Excel knows UTF-8.")
@click.option("--organization", metavar="NAME", help="For every-eval-ever: who ran the evals.")
@click.option(
    "--relationship",
    type=click.Choice(["first_party", "third_party", "collaborative", "other"]),
    help="For every-eval-ever: how they stand to the model's maker. Default: other.",
)
@redact_option
def command(
    name: str | None,
    root: Path | None,
    experiments: tuple[str, ...],
    evals: tuple[str, ...],
    latest: bool,
    where: tuple[str, ...],
    everything: bool,
    totals: bool,
    full: bool,
    style: str | None,
    output: Path | None,
    bom: bool,
    organization: str | None,
    relationship: str | None,
    redact: bool | None,
) -> None:
    """Write one row for each attempt or measure. WHAT is a path, a group, an experiment or a run, as for `show`.

    Example: evalpress export --all -o attempts.csv
    """
    style = style or _STYLES.get(output.suffix.lower() if output else "", "csv")
    if everything and latest:
        raise click.UsageError("Give --all or --latest, not both.")
    if bom and style != "csv":
        raise click.UsageError("--bom is for CSV.")
    if full and (totals or style == _EVERY_EVAL_EVER):
        raise click.UsageError("--full is for a table of attempts.")
    if style == "parquet" and output is None:
        raise click.UsageError("Parquet goes to a file. Name one with -o.")
    submitter = present(organization=organization, relationship=relationship)
    if style == _EVERY_EVAL_EVER:
        if totals or output is None or output.is_file():
            raise click.UsageError(
                "every-eval-ever writes totals and attempts to a folder. Give -o FOLDER, not --totals."
            )
    elif submitter:
        raise click.UsageError("--organization and --relationship are for --format every-eval-ever.")
    elif output and output.is_dir():
        raise click.UsageError(f"{output} is a directory. Name a file with -o.")
    settings = load_settings()
    masker = masker_for(style, redact, settings)
    targets = Targets(find_root(root, settings))
    target = targets.find(name)
    selection = target.select(experiments, evals, latest=latest)
    history = [target.results.experiments[name].snapshots for name in selection.experiments]
    each_run = (select_snapshot(each, evals) for snapshots in history for each in snapshots)
    wanted = Where.of(where, (each for snapshots in history for each in snapshots))
    runs = filter(None, map(wanted.experiment, each_run if everything else selection.experiments.values()))
    if output and style == _EVERY_EVAL_EVER:
        _write_folder(runs, output, Submitter(**submitter), masker)
        warn_skipped(skipped_in(target.results, selection))
        return
    rows: Iterable[Mapping[str, Cell]]
    if totals:
        suites = Suites(with_words_of_root(settings, target.path), targets.runs_beside(target))
        rows = list(
            total_cells(map(suites.given_to_one, runs) if everything else suites.given_to(runs), with_start=everything)
        )
        columns = [*TOTAL_COLUMNS, *["started_at"] * everything, *label_columns(rows)]
        count = wording.plural(len(rows), "measure")
    else:
        parts = list(map(wanted.part, target.parts(selection, evals, everything=everything)))
        rows, columns = attempt_cells(parts, full=full), attempt_columns(parts, full=full)
        count = wording.plural(sum(len(part.rows) for part in parts), "attempt")
        if wanted and not any(part.rows for part in parts):
            warn(wanted.nothing_kept(selection.attempts(), selection.snapshots))
    found = Sightings()
    if settings.masking.enabled:
        rows = _searched(rows, Masker(settings.masking.patterns), found)
    _write_table(columns, rows, output, style, bom=bom)
    if found:
        held = wording.plural(len(found.secrets), "secret")
        warn(f"The table holds {held}, unmasked. To share it, export from an `evalpress copy --redact`.")
    warn_skipped(skipped_in(target.results, selection))
    if output:
        note(f"Wrote {count} to {output}.")


def _searched(rows: Iterable[Mapping[str, Cell]], masker: Masker, found: Sightings) -> Iterator[Mapping[str, Cell]]:
    for row in rows:
        masker.search(row, found)
        yield row


def _write_table(
    columns: list[str], rows: Iterable[Mapping[str, Cell]], output: Path | None, style: str, *, bom: bool
) -> None:
    if output and style == "parquet":
        from arro3.io import write_parquet

        # In memory first: the library reports a full disk without naming the file.
        write_parquet(arrow_table(columns, rows), data := io.BytesIO(), compression="zstd(3)")
        with replaced_whole(output) as draft:
            draft.write_bytes(data.getbuffer())
        return
    with opened_output(output) as file:
        file.write("\ufeff" * bom)
        write_csv(columns, rows, file) if style == "csv" else write_json_lines(rows, file)


def _write_folder(
    runs: Iterable[SelectedExperiment], folder: Path, submitter: Submitter, masker: Masker | None
) -> None:
    written = [
        write_every_eval_ever(run, folder, submitter, ReportMasking(masker, [each.snapshot for each in run.parts]))
        for run in runs
    ]
    if left_out := sum(each.left_out for each in written):
        attempts = wording.plural(left_out, "ungraded or skipped attempt")
        warn(f"Left out {attempts}, since the format needs a verdict. Their scores are in the totals.")
    if models := list(dict.fromkeys(each.lacks_developer for each in written if each.lacks_developer)):
        cause = f"The developer of {wording.some(models)} is not known, so its name's first word stands for the folder."
        warn(f"{cause} For your own model, give --organization and --relationship first_party.")
    attempts = wording.plural(sum(each.rows for each in written), "attempt")
    note(f"Wrote {wording.plural(len(written), 'run')} with {attempts} to {folder}.")
