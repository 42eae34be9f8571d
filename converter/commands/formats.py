"""`evalpress formats`."""

import click

from converter.search.registry import installed_formats
from evalpress import terminal


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def command(as_json: bool) -> None:
    """List the formats that convert reads, those of installed packages included."""
    formats = sorted(installed_formats(), key=lambda format: format.name)
    if as_json:
        terminal.print_json([{"name": it.name, "summary": it.summary, "package": it.origin} for it in formats])
        return
    width = max((len(format.name) for format in formats), default=0)
    for format in formats:
        origin = "" if format.is_built_in else f" (from {format.origin})"
        click.echo(terminal.printable(f"{format.name:{width}}  {format.summary}{origin}"))
