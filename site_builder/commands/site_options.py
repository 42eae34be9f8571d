"""What `build`, `view` and `publish` share: the site's flags, their inputs, and how a build is reported."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import click

from evalpress import terminal, wording
from evalpress.commands.path_arguments import PathsOrPatterns
from evalpress.errors import EvalpressError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.format.times import parse_age
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings, load_settings, with_words_of_root
from site_builder.output.build_report import BuildReport
from site_builder.output.site_build import describe_findings
from site_builder.shell.site_keys import PASSWORD_VARIABLE, checked_password

Section = TypeVar("Section")
_MAX_WARNINGS = 10


def artifact_kinds(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    kinds = tuple(filter(None, text.replace(" ", "").lower().removeprefix("none").split(",")))
    if unknown := [kind for kind in kinds if kind not in ARTIFACT_KINDS]:
        raise click.BadParameter(f"{unknown[0]} is not among {', '.join(ARTIFACT_KINDS)} or none.")
    return kinds


def _age(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    try:
        if text is not None:
            parse_age(text)
    except EvalpressError as error:
        raise click.BadParameter(str(error)) from error
    return text


class _LocalOrRemote(click.Path):
    """A remote path stands for its local copy."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and "://" in value and ctx:
            from converter.inputs.remote import is_remote, mirrored

            if is_remote(value):
                return mirrored(value, ctx.with_resource(scratch_folder()))
        return super().convert(value, param, ctx)


_OPTIONS = [
    click.argument(
        "paths", cls=PathsOrPatterns, nargs=-1, type=_LocalOrRemote(exists=True, path_type=Path), metavar="[PATH]..."
    ),
    click.option("--root", type=click.Path(path_type=Path), help="The results root, where no PATH is given."),
    click.option("--title", metavar="TEXT", help="The site's title."),
    click.option("--base-url", metavar="URL", help="Where the site will be published."),
    click.option("--experiment", "experiments", multiple=True, metavar="ID", help="Only this experiment or group."),
    click.option(
        "--artifacts", callback=artifact_kinds, metavar="KINDS", help="Only these, as events,sources; or none."
    ),
    click.option("--keep-artifacts", callback=_age, metavar="AGE", help="Leave out those of older runs, as 90d."),
    click.option(
        "--report",
        "reports",
        multiple=True,
        type=click.Path(exists=True, path_type=Path),
        metavar="FILE",
        help="A Markdown report, besides those in site.reports. Repeatable.",
    ),
    click.option("--share-pages/--no-share-pages", default=None, help="A small real page for each attempt."),
    click.option("--search-index/--no-search-index", default=None, help="An index, so that a search loads little."),
    click.option("--encrypt/--no-encrypt", default=None, help="With the password in EVALPRESS_PASSWORD, or a prompt."),
    click.option("--redact/--no-redact", default=None, help="Mask secrets. On by default."),
    click.option("--fail-on-secret", is_flag=True, default=None, help="Stop if the results hold a secret."),
]
_FLAGS = (
    "root",
    "title",
    "base_url",
    "experiments",
    "artifacts",
    "keep_artifacts",
    "reports",
    "share_pages",
    "search_index",
    "encrypt",
    "redact",
    "fail_on_secret",
)


@dataclass(frozen=True)
class SiteRequest:
    given_paths: Sequence[Path]
    flags: dict[str, Any]

    def settings(self) -> Settings:
        """Flags over the settings file, read anew on each call."""
        settings, flags = load_settings(), self.flags
        if len(self.given_paths) == 1:
            settings = with_words_of_root(settings, self.given_paths[0])
        site = _overlaid(
            settings.site, experiments=flags["experiments"] or None, artifacts=flags["artifacts"],
            search_index=flags["search_index"], reports=(*settings.site.reports, *flags["reports"]),
            keep_artifacts=flags["keep_artifacts"], share_pages=flags["share_pages"], encrypt=flags["encrypt"],
        )  # fmt: skip
        masking = _overlaid(settings.masking, enabled=flags["redact"], fail_on_secret=flags["fail_on_secret"])
        if masking.fail_on_secret and not masking.enabled:
            if flags["fail_on_secret"]:
                raise click.UsageError("--fail-on-secret needs masking, which is switched off. Add --redact.")
            masking = replace(masking, fail_on_secret=False)
        return _overlaid(
            settings, site=site, masking=masking, **{key: flags[key] for key in ("root", "title", "base_url")}
        )

    @functools.cached_property
    def password(self) -> str | None:
        """None for a plain site. It is asked for once, and never in a flag, which other users of a machine can see."""
        if not self.settings().site.encrypt:
            return None
        if os.environ.get(PASSWORD_VARIABLE) or not sys.stdin.isatty():
            return checked_password(None)
        return checked_password(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))

    @property
    def may_decrypt(self) -> bool:
        """Only the flag allows it: a settings file can go missing."""
        return self.flags["encrypt"] is False

    def paths(self) -> list[Path]:
        return list(self.given_paths) or [self.settings().root]


def site_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds PATH... and the site's flags, and hands them to the command as `request`, a `SiteRequest`."""

    @functools.wraps(command)
    def with_request(paths: Sequence[Path], **options: Any) -> None:
        command(request=SiteRequest(paths, {name: options.pop(name) for name in _FLAGS}), **options)

    return functools.reduce(lambda function, option: option(function), reversed(_OPTIONS), with_request)


def print_notices(report: BuildReport) -> None:
    for warning in report.warnings[:_MAX_WARNINGS]:
        terminal.warn(warning)
    if len(report.warnings) > _MAX_WARNINGS:
        terminal.warn(f"And {len(report.warnings) - _MAX_WARNINGS:,} more. `evalpress check` lists them all.")
    if report.findings:
        count = wording.plural(sum(finding.times for finding in report.findings), "secret")
        terminal.note(f"Masked {count}:\n{describe_findings(report.findings)}")


def describe_build(report: BuildReport) -> str:
    unchanged = f" ({report.unchanged_snapshots:,} unchanged)" if report.unchanged_snapshots else ""
    return (
        f"Built {wording.plural(report.experiments, 'experiment')}, {wording.plural(report.snapshots, 'run')}"
        f"{unchanged} and {wording.plural(report.attempts, 'attempt')}."
    )


def _overlaid(section: Section, **values: Any) -> Section:
    return replace(section, **{key: value for key, value in values.items() if value is not None})  # type: ignore[type-var]
