from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalpress.settings import find_root, load_settings
from evalpress.terminal import print_json, printable, progress_bar

if TYPE_CHECKING:
    from evalpress.changes.checks.root_check import Checked

_SHOWN_OF_A_KIND = 20


@click.command("check")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--root", type=click.Path(path_type=Path), help="The results root, if PATH is not given.")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@click.option("--schema", is_flag=True, help="Print the format's JSON Schema instead.")
@click.option("--json", "as_json", is_flag=True, help="Print every finding as JSON.")
def command(path: Path | None, root: Path | None, strict: bool, schema: bool, as_json: bool) -> None:
    """Validate a root from any producer, or one experiment's or run's folder. Changes nothing.

    Exits with 1 if it finds an error. Example: evalpress check eval-results
    """
    if schema:
        from evalpress.changes.checks.json_schema import format_schema

        print_json(format_schema())
        return
    if path and root:
        raise click.UsageError("Give PATH or --root, not both.")
    from evalpress.changes.checks.root_check import check

    with progress_bar("Checking") as progress:
        checked = check(path or find_root(root, load_settings()), progress)
    errors = sum(finding.severity == "error" for finding in checked.findings)
    (_print_as_json if as_json else _print)(checked, errors)
    if errors or (strict and checked.findings):
        raise SystemExit(1)


def _print(checked: "Checked", errors: int) -> None:
    from evalpress.wording import plural

    for kind, same_kind in groupby(checked.findings, key=lambda finding: finding.kind):
        findings = list(same_kind)
        severity = findings[0].severity
        click.secho(f"{severity}: {kind}", fg="red" if severity == "error" else "yellow", bold=True)
        for finding in findings[:_SHOWN_OF_A_KIND]:
            click.echo(printable(f"  {finding.path}: {finding.message}"))
        if len(findings) > _SHOWN_OF_A_KIND:
            click.echo(f"  and {len(findings) - _SHOWN_OF_A_KIND:,} more; --json lists all")
        click.echo(f"  What to do: {findings[0].advice}\n")
    warnings = len(checked.findings) - errors
    verdict = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}" if checked.findings else "no problems"
    click.echo(f"Checked {plural(checked.snapshots, 'run')} and {plural(checked.attempts, 'attempt')}: {verdict}.")


def _print_as_json(checked: "Checked", errors: int) -> None:
    findings = [
        {"severity": it.severity, "kind": it.kind, "path": str(it.path), "message": it.message, "advice": it.advice}
        for it in checked.findings
    ]
    counts = {"snapshots": checked.snapshots, "attempts": checked.attempts}
    print_json(counts | {"errors": errors, "warnings": len(findings) - errors, "findings": findings})
