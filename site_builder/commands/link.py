from dataclasses import replace
from pathlib import Path

import click

from evalpress import terminal
from evalpress.settings import find_root, load_settings
from site_builder.publishing.public_links import link_to
from site_builder.publishing.site_url import retargeted


@click.command("link")
@click.argument("name", metavar="WHAT")
@click.argument("new", required=False)
@click.option("--root", type=click.Path(exists=True, path_type=Path), help="The results root.")
@click.option("--base-url", metavar="URL", help="Where the site is published.")
@click.option("--prefix", metavar="DIR", help="The folder that it was published in.")
@click.option("--share-pages/--no-share-pages", default=None, help="Also print the URL that unfurls in chat.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    name: str,
    new: str | None,
    root: Path | None,
    base_url: str | None,
    prefix: str | None,
    share_pages: bool | None,
    as_json: bool,
) -> None:
    """Print a public URL. For an attempt, also its share page's if the site has those.

    \b
    evalpress link @1x7f3q9k                an attempt
    evalpress link reports/finding.md       a report
    evalpress link quiz/small               an experiment; also a run or a benchmark
    evalpress link quiz/small quiz/large    their comparison
    """
    settings = retargeted(load_settings(), base_url=base_url, prefix=prefix)
    settings = replace(settings, root=find_root(root, settings))
    has_share_pages = settings.site.share_pages if share_pages is None else share_pages
    link = link_to([name] if new is None else [name, new], settings, share_pages=has_share_pages)
    if link.doubt:
        terminal.warn(link.doubt)
    if as_json:
        terminal.print_json({"locator": link.locator, "url": link.url, "shareUrl": link.share_url})
    else:
        click.echo(terminal.printable("\n".join(filter(None, [link.url, link.share_url]))))
