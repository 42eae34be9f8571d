import click

from evalpress.settings.loading import find_files
from evalpress.terminal import note, printable, warn
from site_builder.publishing.scaffold import Workflow, initialize


@click.command("init")
@click.option("--github", is_flag=True, help="Also write a GitHub workflow that converts, publishes and compares.")
@click.option("--source", metavar="URL", help="Where the workflow's pip finds evalpress: a git+https URL, or a wheel.")
@click.option("--run", metavar="COMMAND", help="The shell command by which the workflow runs your harness.")
@click.option("--input", "harness_output", metavar="PATH", help="Where your harness writes.  [default: logs]")
@click.option("--force", is_flag=True, help="Replace the workflow if it exists.")
def command(github: bool, source: str | None, run: str | None, harness_output: str | None, force: bool) -> None:
    """Write evalpress.toml in this folder, unless it already has settings.

    Example: evalpress init --github --source git+https://example.com/evalpress.git --run "make evals"
    """
    if github and not (source and source.strip()):
        raise click.UsageError("--github needs --source, as in --source git+https://example.com/evalpress.git@TAG.")
    if not github and (source or run or harness_output or force):
        raise click.UsageError("--source, --run, --input and --force are about the workflow. Add --github.")
    workflow = Workflow(source, harness_output or "logs", run) if source else None
    inherited = find_files()
    for path, is_written in initialize(workflow, force=force):
        click.echo(printable(f"Wrote {path}." if is_written else f"Kept {path}, which exists."))
    if inherited and inherited != find_files():
        warn(f"{inherited[-1].path} no longer applies in this folder. Only what it keeps out of a site was copied.")
    if workflow:
        note(
            f"Next: {'check' if run else 'add'} the step that runs your harness, and push. After the first run, choose "
            "the site's branch in the repository's Settings > Pages. A Pages site is public, unless you set "
            "site.encrypt and the secret EVALPRESS_PASSWORD. In a public repository, also set publish.results_remote."
        )
