"""Finding the settings files, and laying them over the defaults."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalpress.files import read_any_text
from evalpress.settings.defaults import (
    ExperimentSettings,
    GroupSettings,
    MaskingSettings,
    MeasureSettings,
    ModelSettings,
    Price,
    PublishSettings,
    Quotas,
    Settings,
    SiteSettings,
    SuiteSettings,
)
from evalpress.settings.keys import Key, rule_for
from evalpress.settings.toml_file import OUR_NAME, OWN_FILE, PYPROJECT, SettingsFile


def load_settings(start: str | Path | None = None) -> Settings:
    """The settings of the nearest folder at or above `start` (the current one) that has any."""
    return settings_from(find_files(start))


def with_words_of_root(settings: Settings, root: Path) -> Settings:
    """A root from elsewhere may say how it is titled and ranked, but brings no template and has no say over masking."""
    if not (root / OWN_FILE).is_file():
        return settings
    own = load_settings(root)
    words: dict[str, Any] = {
        name: getattr(own, name) or getattr(settings, name) for name in ("title", "notes", "locale")
    }
    words |= {
        name: {**getattr(settings, name), **getattr(own, name)}
        for name in ("experiments", "groups", "suites", "measures", "models")
    }
    return replace(settings, **words)


def find_root(flag: Path | None, settings: Settings) -> Path:
    return settings.root if flag is None else flag


def find_files(start: str | Path | None = None) -> list[SettingsFile]:
    """The nearest folder's settings files, the one that wins last."""
    here = Path.cwd()
    first = Path(os.path.abspath(start or here))
    for folder in (first, *first.parents):
        if files := _files_in(Path() if folder == here else folder):
            return files
    return []


def _files_in(folder: Path) -> list[SettingsFile]:
    files = []
    # A pyproject.toml that never names us is none of our business, even if it is broken.
    if os.path.isfile(path := folder / PYPROJECT) and OUR_NAME.search(read_any_text(path)):
        shared = SettingsFile.read(path)
        shared.refuse_near_miss()
        if shared.holds():
            files.append(shared)
    if os.path.lexists(path := folder / OWN_FILE):
        files.append(SettingsFile.read(path))
    return files


def settings_from(files: Sequence[SettingsFile]) -> Settings:
    if not files:
        return Settings()
    folder = files[0].path.parent
    tables: dict[Key, dict[str, Any]] = defaultdict(dict)
    tables[()]["root"] = folder / Settings.root
    tables["site",]["output"] = folder / SiteSettings.output
    for file in files:
        for key, value in file.values().items():
            if rule := rule_for(key):
                tables[key[:-1]][key[-1]] = rule.convert(value, folder)

    def named(section: str, kind: type) -> dict[str, Any]:
        return {key[1]: kind(**table) for key, table in tables.items() if key[:1] == (section,)}

    return Settings(
        **tables[()],
        site=SiteSettings(**tables["site",]),
        masking=MaskingSettings(**tables["masking",]),
        publish=PublishSettings(**tables["publish",]),
        restore_points=Quotas(**tables["restore_points",]),
        experiments=named("experiments", ExperimentSettings),
        groups=named("groups", GroupSettings),
        models=named("models", ModelSettings),
        suites=named("suites", SuiteSettings),
        measures=named("measures", MeasureSettings),
        prices=named("prices", Price),
        inputs=tuple(next(filter(None, (file.inputs() for file in reversed(files))), ())),
        folder=folder,
    )
