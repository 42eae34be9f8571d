from pathlib import Path

import click

from evalpress.settings.editing import list_settings, parse_key, set_value, unset_value
from evalpress.settings.keys import literal, spell
from evalpress.terminal import print_json, printable

_WIDEST_ALIGNED = 60


@click.group("config", invoke_without_command=True)
@click.option(
    "--root", type=click.Path(path_type=Path), help="Show the settings as a command given this --root sees them."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def command(context: click.Context, root: Path | None, as_json: bool) -> None:
    """Show each setting, and where its value came from.

    Flags win over evalpress.toml, which wins over [tool.evalpress] in pyproject.toml, and then come the defaults.
    """
    if context.invoked_subcommand:
        return
    settings = list_settings(root)
    if as_json:
        print_json({key: {"value": value, "source": source} for key, value, source in settings})
        return
    lines = [f"{key} = {'(not set)' if value is None else literal(value)}" for key, value, _ in settings]
    width = max(len(line) for line in lines if len(line) <= _WIDEST_ALIGNED)
    for line, setting in zip(lines, settings, strict=True):
        click.echo(printable(line.ljust(width)) + click.style(printable(f"  # {setting.source}"), dim=True))


@command.command("get")
@click.argument("key")
def get(key: str) -> None:
    """Print one setting's value: text as it is, anything else as JSON, and nothing if it is not set."""
    name = spell(parse_key(key))
    value = next((setting.value for setting in list_settings() if setting.key == name), None)
    if value is not None:
        click.echo(printable(value if isinstance(value, str) else literal(value)))


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value", nargs=-1, required=True)
def set_(key: str, value: tuple[str, ...]) -> None:
    """Check a value and write it to the settings file, keeping its comments. A list takes several values.

    Example: evalpress config set site.artifacts events sources
    """
    parsed = parse_key(key)
    path, written = set_value(parsed, value)
    click.echo(printable(f"Set {spell(parsed)} = {literal(written)} in {path}."))


@command.command("unset")
@click.argument("key")
def unset(key: str) -> None:
    """Remove a setting from the settings file, so that its default applies."""
    parsed = parse_key(key)
    paths = " and ".join(map(str, unset_value(parsed)))
    click.echo(printable(f"Removed {spell(parsed)} from {paths}." if paths else f"{spell(parsed)} was not set."))
