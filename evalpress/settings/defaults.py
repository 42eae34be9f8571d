"""Every setting's type and default. Plain dataclasses: each command loads them, and pydantic is slow to import."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from evalpress.errors import EvalpressError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS

HOSTS = ("github", "cloudflare")


class SettingsError(EvalpressError):
    """A settings file, key or value that cannot be used."""


@dataclass(frozen=True)
class SiteSettings:
    output: Path = Path("eval-site")
    css: tuple[Path, ...] = ()
    templates: Path | None = None
    share_pages: bool = False
    artifacts: tuple[str, ...] = tuple(ARTIFACT_KINDS)
    keep_artifacts: str | None = None
    """An age that `parse_age` reads. None keeps them for ever."""
    experiments: tuple[str, ...] = ()
    """Filters. Empty means every experiment."""
    search_index: bool = False
    encrypt: bool = False
    reports: tuple[Path, ...] = ()
    """Markdown files, or folders of them."""
    front: Path | None = None


@dataclass(frozen=True)
class ExperimentSettings:
    title: str | None = None
    notes: str | None = None


@dataclass(frozen=True)
class GroupSettings:
    """Of a group, or of one of a harness's tasks."""

    title: str | None = None
    notes: str | None = None
    measure: str | None = None
    direction: Literal["higher", "lower"] | None = None
    """Of the headline measure."""
    columns: tuple[str, ...] = ()
    """The measures beside the headline on its leaderboard. Empty leaves the choice to us."""
    rank_by: str = "mean"


@dataclass(frozen=True)
class SuiteSettings:
    benchmarks: tuple[str, ...] = ()
    """Names, in which `*` stands for any text."""
    weight: Literal["evals", "equal"] = "evals"


@dataclass(frozen=True)
class ModelSettings:
    title: str | None = None
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class MeasureSettings:
    title: str | None = None
    """Empty text leaves the measure out of the board's headings."""


@dataclass(frozen=True)
class MaskingSettings:
    enabled: bool = True
    patterns: tuple[str, ...] = ()
    fail_on_secret: bool = False


@dataclass(frozen=True)
class PublishSettings:
    remote: str = "origin"
    branch: str = "gh-pages"
    prefix: str = ""
    results_branch: str | None = None
    host: str = "github"
    results_remote: str | None = None
    private_repository: bool = False


@dataclass(frozen=True)
class Price:
    """USD for a million tokens. None means that no price is given, which is different from free."""

    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Quotas:
    """How many restore points of each kind a root keeps."""

    ordinary: int = 50
    protective: int = 20


@dataclass(frozen=True)
class InputSettings:
    """One `[[inputs]]` table."""

    path: str
    labels: Mapping[str, Any] = field(default_factory=dict)
    skip: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those of `convert`, which checks them."""
    place: str = "[[inputs]]"


@dataclass(frozen=True)
class Settings:
    root: Path = Path("eval-results")
    title: str | None = None
    notes: str | None = None
    locale: str | None = None
    base_url: str | None = None
    site: SiteSettings = SiteSettings()
    experiments: Mapping[str, ExperimentSettings] = field(default_factory=dict)
    masking: MaskingSettings = MaskingSettings()
    publish: PublishSettings = PublishSettings()
    prices: Mapping[str, Price] = field(default_factory=dict)
    restore_points: Quotas = Quotas()
    groups: Mapping[str, GroupSettings] = field(default_factory=dict)
    models: Mapping[str, ModelSettings] = field(default_factory=dict)
    inputs: tuple[InputSettings, ...] = ()
    suites: Mapping[str, SuiteSettings] = field(default_factory=dict)
    folder: Path | None = field(default=None, compare=False, repr=False)
    """That of the settings file, if there is one."""
    measures: Mapping[str, MeasureSettings] = field(default_factory=dict)
