"""Whatever is done to an archive and its root, in whatever order: links, runs and reviews last."""

import random
import shutil
from itertools import count
from pathlib import Path

import pytest

from evalpress import open_results
from tests.site_builder.publishing.remotes import git

STARTS = ("2026-03-{:02}T08:30:00Z", "2026-03-{:02}", "")
"""With a time of day, with a date alone, and with neither."""


class Archive:
    def __init__(self, run, chance):
        self.run, self.chance, self.numbers = run, chance, count(1)
        self.files, self.stored = {}, {}
        """Each run's path and rows; and those that have been converted."""
        self.links, self.notes, self.engines = {}, {}, {}
        self.pending = set()
        """The runs that were moved or grown since they were converted. Doing both at once makes another run."""

    def save(self, name):
        path, model, start, verdicts = self.files[name]
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = [f"q{at},{model},{start},Question {at},run {name} says {at},{it}" for at, it in enumerate(verdicts)]
        path.write_text("\n".join(["id,model,date,question,answer,passed", *rows, ""]))

    def add(self):
        name = next(self.numbers)
        start = self.chance.choice(STARTS).format(self.chance.choice([1, 2]))
        self.files[name] = [self.place(), self.chance.choice(["heron", "wren"]), start, ["true", "false"]]
        self.save(name)

    def place(self):
        return Path("logs", self.chance.choice(["fast", "slow"]), f"run-{next(self.numbers)}", "quiz.csv")

    def idle(self):
        names = sorted(self.files.keys() - self.pending)
        self.pending.update(chosen := self.chance.sample(names, min(1, len(names))))
        return chosen

    def grow(self):
        for name in self.idle():
            self.files[name][3].append(self.chance.choice(["true", "false"]))
            self.save(name)

    def move(self):
        for name in self.idle():
            shutil.rmtree(self.files[name][0].parent)
            self.files[name][0] = self.place()
            self.save(name)

    def convert(self):
        self.run("convert", "logs", *self.chance.choice([(), (), ("--pattern", "logs/{speed}/**")]))
        self.stored = {name: len(each[3]) for name, each in self.files.items()}
        self.pending.clear()

    def runs(self, root="eval-results"):
        return {int(each.attempts[0].events()[-1]["text"].split()[1]): each for each in open_results(root).snapshots}

    def label(self):
        name, run = self.chance.choice(sorted(self.runs().items()))
        self.engines[name] = self.chance.choice(["v1", "v2"])
        self.run("label", run.path, f"engine={self.engines[name]}")

    def label_and_undo(self):
        self.run("label", self.chance.choice(sorted(self.runs().items()))[1].path, f"model=m{next(self.numbers)}")
        if self.chance.random() < 0.5:
            self.publish()
        self.run("undo")

    def review(self):
        locator = self.chance.choice(sorted(self.links.values()))
        self.notes.setdefault(locator, []).append(note := f"Note {next(self.numbers)}")
        self.run("annotate", locator, "--note", note)

    def publish(self):
        self.run("publish", "--results-branch", "results")

    def check(self, root="eval-results"):
        runs, results = self.runs(root), open_results(root)
        assert len(results.snapshots) == len(self.stored)
        assert {name: len(each.attempts) for name, each in runs.items()} == self.stored
        for name, attempt in ((name, attempt) for name, each in runs.items() for attempt in each.attempts):
            assert self.links.setdefault((name, attempt.id), attempt.locator) == attempt.locator
            assert [each["note"] for each in attempt.review.notes] == self.notes.get(attempt.locator, [])
        assert len(set(self.links.values())) == len(self.links)
        assert {name: each.labels["engine"] for name, each in runs.items() if "engine" in each.labels} == self.engines
        return {name: (each.experiment_id, each.labels, each.source_path) for name, each in runs.items()}


@pytest.mark.parametrize("seed", range(6))
def test_no_link_changes_no_run_doubles_and_the_branch_ends_as_the_root(seed, run, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    git(tmp_path, "clone", "-q", "remote.git", "project")
    monkeypatch.chdir(tmp_path / "project")
    archive = Archive(run, chance := random.Random(seed))
    steps = ["add", "grow", "move", "convert", "label", "review"] * 2 + ["convert", "label_and_undo", "publish"]
    for step in ["add", "add", "convert", *chance.choices(steps, k=20), "convert", "publish"]:
        getattr(archive, step)()
        if archive.stored:
            archive.check()
    git(tmp_path, "clone", "-q", "--branch", "results", "remote.git", "branch")
    assert archive.check(tmp_path / "branch") == archive.check()
    run("check", "--strict")
