"""How an archive was read, in a few lines, and the patterns that would pin that."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from converter.authoring.timestamps import without_times
from converter.labels.folder_labels import Located
from evalpress.format.runs.labels import VARIANT
from evalpress.wording import plural, some

_NOUNS = {"model": "model", VARIANT: "variant", "repeat": "repeat", "step": "step"}
_NUMBERED = {"step": "step|checkpoint|ckpt|iter|iteration", "repeat": "seed|trial|rep|repeat|replicate"}
_MOST_PATTERNS = 4


def describe(runs: Sequence[Located]) -> tuple[list[str], list[str]]:
    lines = []
    templates = {run: _template(run) for run in runs if run.labelling.suggested.keys() & _NOUNS.keys()}
    for label, noun in _NOUNS.items():
        if having := [run for run in templates if label in run.labelling.suggested]:
            values = _sorted({run.labelling.suggested[label] for run in having})
            ending = ", which are pooled" * (label == "repeat") + ", as checkpoints" * (label == "step")
            lines.append(
                f"{plural(len(values), noun)} from {_place(having, label, templates)}{ending}: {some(values)}."
            )
    gathered: dict[str, set[str]] = defaultdict(set)
    for run in (
        run for run in runs if "benchmark" in run.labelling.suggested and "step" not in run.labelling.suggested
    ):
        gathered[run.labelling.suggested["benchmark"]].add(run.labelling.guesses.get("benchmark", ""))
    lines += [
        f"The benchmark {name}, since {some(sorted(files), 3)} have the same questions."
        for name, files in gathered.items()
        if len(files) > 1
    ][:3]
    source = "pattern" if any(run.labelling.is_pinned for run in runs) else "settings"
    for label in dict.fromkeys(label for run in runs for label in run.labelling.pattern if label != "date"):
        values = _sorted({run.labelling.pattern[label] for run in runs if label in run.labelling.pattern})
        lines.append(f"The label {label} from the {source}: {some(values)}.")
    return lines, list(_patterns({run: parts for run, parts in templates.items() if not run.labelling.is_pinned}))


def _sorted(values: set[str]) -> list[str]:
    return sorted(values, key=lambda value: re.sub(r"\d+", lambda digits: digits[0].zfill(12), value))


def _place(runs: Sequence[Located], label: str, templates: dict[Located, list[str]]) -> str:
    run = runs[0]
    parts = run.path.split("/")
    at = next((at for at, part in enumerate(templates[run]) if f"{{{label}}}" in part), len(parts) - 1)
    is_name = at == len(parts) - 1 and run.is_file
    return f"{'the names of files' if is_name else 'folders'} such as {'/'.join(parts[max(at - 1, 0) : at + 1])}"


def _template(run: Located) -> list[str]:
    """Its path, with a label's name where its value came from."""
    parts, suggested = run.path.split("/"), run.labelling.suggested
    for label in ("model", VARIANT):
        pieces, at = suggested[label].split("/") if label in suggested else [], len(parts)
        for number, piece in reversed(list(enumerate(pieces, 1))):
            at = next((each for each in range(at) if piece in parts[each] and each >= len(pieces) - 2), -1)
            if at >= 0:
                name = label if number == len(pieces) else f"folder{number if len(pieces) > 2 else ''}"
                before, _, after = parts[at].partition(piece)
                dated = (
                    "{date}" + without_times(before) if before[:2] == "20" and before != without_times(before) else None
                )
                parts[at] = f"{dated or _general(before)}{{{name}}}{_general(after)}"
    for label, words in _NUMBERED.items():
        for at in reversed(range(len(parts))) if label in suggested else ():
            if found := re.fullmatch(rf"(.*)((?:{words})[-_=]?)\d+k?([-_.]?)(.*)", parts[at], re.IGNORECASE):
                before, after = (each if "{" in each else "*" * bool(each) for each in (found[1], found[4]))
                parts[at] = f"{before}{found[2]}{{{label}}}{found[3]}{after}"
                break
    return parts


def _general(text: str) -> str:
    """What stands beside a label's value, with a wildcard from its first number on."""
    return text if "step" in text.lower() else re.sub(r"\d.*\d|\d", "*", text)


def _patterns(templates: dict[Located, list[str]]) -> Iterator[str]:
    """The more general first, since a later one wins."""
    kinds: dict[tuple[object, ...], list[list[str]]] = defaultdict(list)
    for run, parts in templates.items():
        if taking := [(at, part) for at, part in enumerate(parts) if "{" in part]:
            ending = ["**"] * (taking[-1][0] < len(parts) - 1 or not run.is_file)
            kinds[run.prefix, len(ending), *taking].append([*parts[: taking[-1][0] + 1], *ending])
    counts = Counter({kind: len(members) for kind, members in kinds.items()})
    patterns = [
        str(kind[0]) + "/".join(each[0] if len(set(each)) == 1 else "*" for each in zip(*kinds[kind], strict=True))
        for kind, _ in counts.most_common(_MOST_PATTERNS)
    ]
    yield from sorted(patterns, key=len)
