"""Experiment ids, and eval ids that stay the same from run to run."""

import hashlib
import json
import re
from typing import Any

from evalpress.format.runs.names import DEFAULT_CONFIGURATION, flatten

_NAME_LENGTH = 60


def experiment_id(benchmark: str, *configuration: str | None) -> str:
    """`experiment_id("gsm8k", "openai/gpt-4o", None, "cot")` is `gsm8k/openai-gpt-4o-cot`."""
    group = "/".join(filter(None, (part.strip() for part in benchmark.split("/")))) or "evals"
    name = "-".join(filter(None, (flatten(part) for part in configuration if part)))
    return f"{group}/{name or DEFAULT_CONFIGURATION}"


def short_hash(value: object) -> str:
    """Ten hex digits for any JSON value, whatever the order of its keys and whichever its line ends."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str).replace("\\r\\n", "\\n")
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def steady_id(name: str | None, case_input: object) -> str:
    """An eval id for a case that has none, as in `capital-of-peru-3f2a9c01de`: its name and a hash of its input."""
    words = "-".join(re.findall(r"\w+", (name or "")[: _NAME_LENGTH * 4].lower()))[:_NAME_LENGTH].rstrip("-")
    return f"{words or 'case'}-{short_hash(case_input)}"


def id_from_input(case_input: Any) -> str:
    """For a case that is known only by its position."""
    texts = case_input.values() if isinstance(case_input, dict) else [case_input]
    return steady_id(
        min((text for text in texts if isinstance(text, str)), key=_longest_first, default=None), case_input
    )


def _longest_first(text: str) -> tuple[int, str]:
    return -len(text), text
