"""What the parts of a path say, once the words that only say when are dropped."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from converter.authoring.timestamps import joined_dates, without_times
from evalpress.format.checkpoints import without_step
from evalpress.format.runs.names import shared_length

_SEPARATORS = "-_.,= "
_EDGE, _END = r"(?<![^\W_])", r"(?![^\W_])"
_WHEN = re.compile(
    rf"{_EDGE}(?:(?:run|job|build)[-_ #=]?(?:id[-_=]?)?\d+(?!\.\d)"
    r"|(?:(?:run|job|build|commit|sha)[-_ =])?"
    r"(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-f]*\d)(?=\d*[a-f]|\d{9})[0-9a-f]{7,64})"
    rf"){_END}|^\d\d[-_:.]\d\d[-_:.]\d\d$",
    re.IGNORECASE,
)
_REPEAT = re.compile(rf"{_EDGE}(?:seed|trial|rep|repeat|replicate)[-_ #=]?(\d+){_END}", re.IGNORECASE)
_NUMBER_IN_A_FOLDER = re.compile(r"(?<![^/])(run|job|build|seed|trial|rep)s?/(?=\d+(?![^/]))", re.IGNORECASE)
_PACKING = re.compile(r"\.(?:zip|tgz|tar(?:\.\w+)?)$", re.IGNORECASE)
_EMPTY_WORD = re.compile(
    "answers|details|eval(?:s|uation)?|logs?|outputs?|predictions|reports?|results?|reviews|runs?|scores?|summary",
    re.IGNORECASE,
)


class PathWords:
    def __init__(self, parts: Sequence[str], said: Collection[str], model: str, *, has_step: bool) -> None:
        """`said` is what the file says of itself, which its path need not say again."""
        self.parts: list[str] = []
        self.repeat: str | None = None
        known = {_bare(each) for name in said for each in (name, *name.split("/"))}
        name = model.rpartition("/")[2]
        repeated = name and re.compile(rf"{_EDGE}{re.escape(name)}(?![^-_ ])", re.IGNORECASE)
        for part in _NUMBER_IN_A_FOLDER.sub(r"\1-", joined_dates("/".join(parts))).split("/"):
            if found := _REPEAT.search(part):
                self.repeat = "-".join(filter(None, (self.repeat, str(int(found[1])))))
            part = _PACKING.sub("", without_step(part) if has_step else part)
            rest = _REPEAT.sub("", _WHEN.sub("", without_times(part)))
            rest = rest if rest == part else _tidy(rest)
            rest = _tidy(repeated.sub("", rest)) if repeated and repeated.search(rest) else rest
            if rest and _bare(rest) not in known and (rest == part or not says_nothing(rest)):
                self.parts.append(rest)


def stem_of(path: str) -> str:
    name = PurePosixPath(path.removesuffix(".gz"))
    return name.stem if re.fullmatch(r"\.[A-Za-z]\w*", name.suffix) else name.name


def says_nothing(name: str) -> bool:
    return _EMPTY_WORD.fullmatch(name) is not None


def shared_words(names: Sequence[str]) -> str:
    """The words that all start and end with, as in `answers` of `answers_heron` and `answers_wren`."""
    words = [_words(name) for name in names]
    first, last = _shared_ends(words)
    return _tidy("".join([*words[0][:first], *words[0][len(words[0]) - last :]]))


def distinctive(paths: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each path's parts without the words that their counterparts share, and without a part that another repeats."""
    # `heron/heron_results.json` says heron once, unless that is all that tells two files apart.
    once = [
        [it for at, it in enumerate(parts) if not any(_bare(each) in _bare(it) for each in parts[:at])]
        for parts in paths
    ]
    kept = once if len(set(map(tuple, once))) == len(set(map(tuple, paths))) else [list(parts) for parts in paths]
    if len({len(parts) for parts in kept}) > 1:
        return kept
    columns = []
    for column in zip(*kept, strict=True):
        words = [_words(part) for part in column]
        first, last = _shared_ends(words)
        columns.append([_tidy("".join(each[first : len(each) - last])) for each in words])
    return [list(filter(None, parts)) for parts in zip(*columns, strict=True)]


def _words(name: str) -> list[str]:
    """With the separator after each. A hyphen is usually within a model's name, so it parts only empty words."""
    words: list[str] = []
    is_open = False
    for word in re.findall(r"[^-_ ]*[-_ ]+|[^-_ ]+", name):
        is_empty = says_nothing(word.strip(_SEPARATORS))
        if is_open and not is_empty:
            words[-1] += word
        else:
            words.append(word)
        is_open = word.endswith("-") and not is_empty
    return words


def _shared_ends(names: Sequence[list[str]]) -> tuple[int, int]:
    """How many words they all start with, and end with. What is left of a name must not start with a digit."""
    bare = [[word.strip(_SEPARATORS) for word in words] for words in names]
    first = shared_length(bare)
    while first and any("".join(each[first:])[:1].isdigit() for each in bare) and not says_nothing(bare[0][first - 1]):
        first -= 1
    return first, shared_length([each[first:][::-1] for each in bare])


def _tidy(text: str) -> str:
    return re.sub(r"([-_ ])[-_ ]+", r"\1", text).strip(_SEPARATORS) if text else ""


@lru_cache(4096)  # Thousands of files may name the same tasks.
def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
