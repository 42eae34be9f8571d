"""JUnit XML, as pytest, Surefire, vitest, Go, CTest and other test runners write it."""

import re
from datetime import timedelta
from pathlib import PurePath

from converter.authoring import DeclaredSnapshot, Run, Source, experiment_id, model_among, time_in_name, undated
from converter.formats.junit.census import Census, whole_tries
from converter.formats.junit.elements import Case, Element, cases_in
from converter.formats.junit.tries import milliseconds, start_of, write_tries

_ROOT = re.compile(r"<(?![?!])(?:\w+:)?([\w-]+)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TEST = re.compile(r"<testcase\s[^>]*>")
_NAME = re.compile(r"""\b(?:class)?name=("[^"]*"|'[^']*')""")
_TIMESTAMP = re.compile(r"""timestamp=["']([^"']+)""")
_CLASS_REPORTS = "TEST-*.xml"
_NICEEVAL_NAME = re.compile(r"(?P<eval>.+?) \[(?P<agent>[^\[\]/]+)(?:/(?P<model>[^ ]+))?\]")
_ANY_RUNNER = ("junit", None)
_RUN_STAMP = re.compile(r"-(\d{14})$")


def detect(source: Source) -> bool:
    return _is_one_run(source) if source.is_dir else _is_report(source)


def companions(source: Source) -> list[Source]:
    """Surefire, Gradle and Ant write a report for each class, Surefire a summary of each, and Ant one of all."""
    reports = _reports(source) if source.is_file else []
    summaries = [source.parent / f"{each.stem.removeprefix('TEST-')}.txt" for each in reports if _is_of_class(each)]
    summaries += [source.parent / "TESTS-TestSuites.xml"] if summaries else []
    return [each for each in (*reports, *summaries) if each.path != source.path]


def convert(source: Source, run: Run) -> None:
    snapshots: dict[tuple[str, str | None], DeclaredSnapshot] = {}
    for report in _reports(source):
        census, suites = Census(whole_tries(cases_in(report))), set[tuple[DeclaredSnapshot, Element]]()
        for case in whole_tries(cases_in(report)):
            report.at(case.element.line)
            eval_id, subject = _parted(census.eval_id(case), case)
            if subject not in snapshots:
                snapshots[subject] = _declare(run, *subject)
            snapshot = snapshots[subject]
            for suite in case.suites:
                if (snapshot, suite) not in suites:
                    suites.add((snapshot, suite))
                    _note_suite(run, snapshot, suite)
            write_tries(run, snapshot, eval_id, case.element, was_retried=census.was_retried(case))
    if not snapshots:
        run.warn("it holds no test cases.")
        snapshots[_ANY_RUNNER] = _declare(run, *_ANY_RUNNER)
    for subject, snapshot in snapshots.items():
        agent = None if subject == _ANY_RUNNER else snapshot.agent
        snapshot.experiment_id = experiment_id(_benchmark(source), agent, snapshot.model)


def _declare(run: Run, agent: str, model: str | None) -> DeclaredSnapshot:
    return run.snapshot(experiment_id="junit", agent=agent, model=model, guessed=["benchmark"])


def _parted(eval_id: str, case: Case) -> tuple[str, tuple[str, str | None]]:
    """The eval, and its agent and model. niceeval writes all experiments into one suite, as `EVAL [AGENT/MODEL]`."""
    named = _NICEEVAL_NAME.fullmatch(case.element["name"]) if case.suites[-1]["name"] == "niceeval" else None
    return (named["eval"], (named["agent"], named["model"])) if named else (eval_id, _ANY_RUNNER)


def _is_report(source: Source) -> bool:
    if not source.is_file or not source.head.lstrip().startswith("<"):
        return False
    root = _ROOT.search(_COMMENT.sub("", source.head))
    return root is not None and root[1] in ("testsuites", "testsuite")


def _is_of_class(source: Source) -> bool:
    return source.is_file and PurePath(source.name).match(_CLASS_REPORTS)


def _reports(source: Source) -> list[Source]:
    if source.is_dir:
        return list(filter(_is_report, source.children()))
    if not _is_of_class(source):
        return [source]
    # unittest-xml-reporting leaves earlier runs' files in the folder, each run with its own stamp.
    stamp = _RUN_STAMP.findall(source.stem)
    return [each for each in source.parent.children(_CLASS_REPORTS) if _RUN_STAMP.findall(each.stem) == stamp]


def _is_one_run(folder: Source) -> bool:
    """Reports of different tests within a day are one run's shards. Reports of the same tests are a history."""
    children = [child for child in folder.children() if not child.name.startswith(".")]
    if len(children) < 2 or any(child.suffix != ".xml" or _is_of_class(child) for child in children):
        return False
    tests: set[frozenset[str]] = set()
    days = set()
    for child in children:
        own = {frozenset(_NAME.findall(tag)) for tag in _TEST.findall(child.head)}
        if not _is_report(child) or own & tests:
            return False
        tests |= own
        stamp = _TIMESTAMP.search(child.head)
        if moment := time_in_name(stamp[1] if stamp else child.name):
            days.add(moment.toordinal())
    return not days or max(days) - min(days) <= 1


def _benchmark(source: Source) -> str:
    """A report names no benchmark, so its file does, or its folder, or the module that was built."""
    if source.is_file and not _is_of_class(source):
        return undated(source.stem) or "junit"
    folder = source if source.is_dir else source.parent
    if built := re.search(r"([^/]+)/(?:target/\w+-reports|build/test-results/\w+)$", folder.path.as_posix()):
        return built[1]
    name = PurePath(folder.label).name.strip(".") or folder.name  # An archive's folder has a name of ours.
    return undated(re.sub(r"\.(?:zip|tgz|tar(?:\.\w+)?)$", "", name)) or "junit"


def _note_suite(run: Run, snapshot: DeclaredSnapshot, suite: Element) -> None:
    """Of its properties only the model is read: Surefire's hold the machine's settings."""
    snapshot.model = snapshot.model or model_among(dict(suite.properties()))
    if start := start_of(run, suite):
        snapshot.started_at = min(start, run.time(snapshot.started_at or start))
        if (length := milliseconds(suite)) is not None:
            end = start + timedelta(milliseconds=length)
            snapshot.completed_at = max(end, run.time(snapshot.completed_at or end))
