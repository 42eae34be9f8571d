from functools import partial
from pathlib import Path

import click

from evalpress import terminal
from site_builder.commands.site_inputs import as_roots
from site_builder.commands.site_options import SiteRequest, describe_build, print_notices, site_options
from site_builder.output.site_build import build_site
from site_builder.output.wrapped_builds import keep_lock


@click.command()
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Default: eval-site, or report.html for one file."
)
@click.option("--single-file", is_flag=True, help="The whole site as one HTML file.")
@click.option("--attempt", "locator", metavar="LOCATOR", help="One HTML file with only this attempt.")
@site_options
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(request: SiteRequest, output: Path | None, single_file: bool, locator: str | None, as_json: bool) -> None:
    """Build a static site, which opens from disk or from any host.

    A PATH is a results root, or anything that `convert` reads. Without one, it is the root and the settings' inputs.
    Only what changed is built again.

    Example: evalpress build eval-results -o eval-site
    """
    settings, password, is_file = request.settings(), request.password, single_file or locator is not None
    output = output or (Path("report.html") if is_file else settings.site.output)
    if output.is_file() and not is_file:
        raise click.UsageError(f"{output} is a file. Name a folder, or add --single-file.")
    if is_file and not request.may_decrypt and output.is_file():
        keep_lock(output, password)
    with as_roots(request.given_paths, settings) as inputs, terminal.progress_bar("Building") as progress:
        build = partial(build_site, progress=progress, unconverted=() if locator else inputs.unconverted)
        if is_file:
            from site_builder.publishing.single_file import single_file_of  # It brings the writer, and pydantic.

            report = single_file_of(inputs.roots, output, settings, build, password=password, locator=locator)
        else:
            report = build(inputs.roots, output, settings, password=password, may_decrypt=request.may_decrypt)
    print_notices(report)
    if as_json:
        findings = [finding._asdict() for finding in report.findings]
        terminal.print_json({**vars(report), "files": len(report.files), "findings": findings})
    else:
        click.echo(terminal.printable(f"{describe_build(report)}\nOpen {output if is_file else output / 'index.html'}"))
    if inputs.unconverted:
        raise click.exceptions.Exit(1)
