"""What is asked of the release when its fixtures are made, and of today's code in the tests."""

import hashlib
import json
import subprocess

from evalpress import open_results

RELEASES = ("4ffe705", "33275dc")
PASSWORD = "made-up walrus ferry 4471 quince"
ARTIFACTS = ("events", "trace", "diff", "o11y", "agent_setup")
JSON_COMMANDS = (
    "show",
    "show {experiment}",
    "show {locator} --events",
    "compare {experiment}~0 {experiment}~0",
    "board",
    "grep e",
    "check",
    "history",
    "config",
    "formats",
    "link {locator}",
    "undo --dry-run",
    "prune --keep-last 1 --dry-run",
    "convert logs --dry-run",
    "copy -o copied",
    "build",
)


def attempts_in(root):
    """Each attempt's identity, verdict, aliases and a digest of all that it holds, by locator."""
    results = open_results(root)
    assert results.skipped == []
    found = {}
    for attempt in (each for snapshot in results.snapshots for each in snapshot.attempts):
        sources = [source.content for source in attempt.sources() or ()]
        content = [attempt.record, sources, *(getattr(attempt, kind)() for kind in ARTIFACTS)]
        copies = found.get(attempt.locator, {}).get("sha256", [])  # A carried attempt is in several runs.
        found[attempt.locator] = {
            "experiment": attempt.experiment_id,
            "eval": attempt.id,
            "verdict": attempt.verdict,
            "aliases": attempt.record.get("evalpress", {}).get("aliases", []),
            "sha256": sorted([*copies, hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()]),
        }
    return found


def key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in (f"{path}.{key}", *key_paths(item, f"{path}.{key}"))}
    return set()


def git(*words, cwd):
    return subprocess.run(["git", *map(str, words)], cwd=cwd, check=True, capture_output=True, text=True).stdout
