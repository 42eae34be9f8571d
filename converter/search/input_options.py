"""The options of `convert` as an `[[inputs]]` table of the settings gives them."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from converter.authoring.options import LABEL_OPTIONS, OptionError, Options
from converter.inputs.known_evals import read_known_evals
from converter.search.registry import UnknownFormatError, find_format, installed_formats, is_script
from evalpress.format.runs.labels import LabelError, checked_label
from evalpress.settings.defaults import InputSettings

_COMMON: dict[str, Any] = {
    **dict.fromkeys(("format", "started_at", "completed_at", "timezone", "encoding", "metric"), click.STRING),
    "known_evals": click.Path(exists=True, dir_okay=False),
    "pass_threshold": click.FLOAT,
    "estimate_cost": click.BOOL,
    "bring_back": click.BOOL,
}


def options_in(table: InputSettings, folder: Path) -> tuple[dict[str, str], dict[str, Any]]:
    """Its labels, and its arguments for `Options`. Files are named from `folder`."""
    given = {"format" if name == "from" else name.replace("-", "_"): value for name, value in table.options.items()}
    try:
        named = {name: given.pop(name) for name in LABEL_OPTIONS if name in given} | dict(table.labels)
        labels = {name: checked_label(name, value) for name, value in named.items()}
        if is_script(str(given.get("format"))):
            given["format"] = str(folder / given["format"])
        formats = [find_format(str(given["format"]))] if "format" in given else installed_formats()
        common = {name: click.Option([f"--{name.replace('_', '-')}"], type=kind) for name, kind in _COMMON.items()}
        own = {
            spelling.lstrip("-").replace("-", "_"): option
            for format in formats
            for option in format.options
            for spelling in (*option.opts, option.name or "")
        }
        for name in sorted(given.keys() - common.keys() - own.keys()):
            known = [*common, *own, *LABEL_OPTIONS, "path", "labels", "skip"]
            near = "".join(f" The nearest is {each}." for each in get_close_matches(name, known, n=1))
            raise OptionError(f"{name} is not an option of convert.{near} A label goes in labels = {{ ... }}.")
        options = {name: _value(common[name], given[name], folder) for name in given.keys() & common.keys()}
        options["format_options"] = {
            own[name].name: _value(own[name], given[name], folder) for name in given.keys() - common.keys()
        }
        if "known_evals" in options:
            options["known_evals"] = read_known_evals(options["known_evals"], options.get("encoding"))
        Options(**options)
    except click.BadParameter as error:
        raise OptionError(f"{table.place}: {error.format_message()}") from None
    except (LabelError, OptionError, UnknownFormatError) as error:
        raise OptionError(f"{table.place}: {error}") from None
    return labels, options if given else {}


def _value(option: click.Option, value: Any, folder: Path) -> Any:
    """As the flag would take it. A table stands for several `NAME=VALUE`."""
    values = [f"{key}={each}" for key, each in value.items()] if isinstance(value, dict) else value
    words = [str(each) for each in (values if isinstance(values, list) else [values])]
    if isinstance(option.type, click.Path):
        words = [str(folder / word) for word in words]
    if not option.multiple and len(words) != 1:
        raise click.BadParameter("it takes one value.", param=option)
    return option.process_value(click.Context(click.Command("convert")), words if option.multiple else words[0])
