from pathlib import Path

import click

from evalpress.changes.curation.annotations import Annotated, Annotation, annotate
from evalpress.format.rows import VERDICTS
from evalpress.query.former_names import current_filters
from evalpress.query.results import open_results
from evalpress.scratch import scratch_folder
from evalpress.settings import find_root, load_settings
from evalpress.terminal import print_json, warn
from evalpress.wording import plural


@click.command("annotate")
@click.argument("locators", metavar="[LOCATOR]...", nargs=-1)
@click.option("--note", metavar="TEXT", help="Add this note.")
@click.option("--tag", "tags", multiple=True, metavar="NAME", help="Add this tag. Repeatable.")
@click.option("--untag", "untags", multiple=True, metavar="NAME", help="Take this tag off. Repeatable.")
@click.option("--verdict", type=click.Choice(VERDICTS), help="Your verdict. Figures use it in place of the grader's.")
@click.option("--clear", is_flag=True, help="Set aside the notes, tags and verdicts so far.")
@click.option(
    "--from", "file", type=click.Path(path_type=Path), metavar="FILE", help="CSV or JSON Lines with a locator column."
)
@click.option("--reviewer", metavar="NAME", help="Who says so. Default: your login name.")
@click.option("--root", type=click.Path(path_type=Path), help="The results root.")
@click.option("-e", "--experiment", "experiments", multiple=True, metavar="ID", help="Where a locator is shared.")
@click.option("--eval", "evals", multiple=True, metavar="ID", help="Where a locator is shared.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    locators: tuple[str, ...],
    note: str | None,
    tags: tuple[str, ...],
    untags: tuple[str, ...],
    verdict: str | None,
    clear: bool,
    file: Path | None,
    reviewer: str | None,
    root: Path | None,
    experiments: tuple[str, ...],
    evals: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a note, a tag or a corrected verdict to attempts. The harness's record stays as it is.

    Example: evalpress annotate @1x7f3q9k --verdict passed --tag grader-error --note "1/2 is 0.5"
    """
    says_something = bool(note or tags or untags or verdict or clear)
    if (locators or says_something) if file else not (locators and says_something):
        raise click.UsageError("Give a LOCATOR with --note, --tag, --untag, --verdict or --clear, or else --from FILE.")
    settings = load_settings()
    given = [Annotation(each, note, tags, untags, verdict, clear, reviewer) for each in locators]
    wanted = _read(file, reviewer) if file else given
    root = find_root(root, settings)
    current = current_filters(open_results(root).snapshots, experiments) if experiments else ()
    done = annotate(root, wanted, experiments=current, evals=evals, quotas=settings.restore_points)
    if as_json:
        attempts = [{"locator": each.locator, **each.review.summary()} for each in done.attempts]
        print_json({"id": done.change_id, "attempts": attempts})
    else:
        click.echo(_summary(done))


def _read(file: Path, reviewer: str | None) -> list[Annotation]:
    from converter.commands.annotation_file import annotations_in
    from converter.inputs.source import ReadState, Source

    with scratch_folder() as scratch:
        source = Source(file, named=True, reading=(reading := ReadState(scratch)))
        found = annotations_in(source, reviewer)
    for line in reading.cut_off.values():
        raise source.error("it is cut off here, so nothing was changed. Write it again.", line)
    if reading.not_utf8:
        warn(f"{file} is not UTF-8, and was read as Windows-1252. If that is wrong, undo this and save it as UTF-8.")
    return found


def _summary(done: Annotated) -> str:
    if not done.change_id:
        return "The reviews already say this. Nothing changed."
    corrected = sum(
        bool(row.grader_outcome) and row.grader_outcome != row.outcome for row in (it.row for it in done.attempts)
    )
    verdicts = f", of which {corrected:,} {'has' if corrected == 1 else 'have'} a corrected verdict" * bool(corrected)
    way_back = f"To take this back: evalpress undo {done.change_id}"
    return f"Annotated {plural(len(done.attempts), 'attempt')}{verdicts}.\n{way_back}"
