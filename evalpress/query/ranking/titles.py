"""What the names that stand side by side are shown as."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key")

# A harness's suite, as in community|gpqa, or a class's path, as in pkg.models.hf.Loader_llama. Words of the name
# itself stay, even if all share them: "12b" says less than "pythia-12b".
_NAMESPACE = re.compile(r"(?:[\w-]+\||(?:[a-z_]\w*\.){2,}[A-Z][A-Za-z0-9]*_)(?=.)")


def without_shared_namespace(names: Iterable[str]) -> dict[str, str]:
    """By name. A namespace goes if no name has another, and if no two names would then be alike."""
    namespaces = {name: match[0] if (match := _NAMESPACE.match(name)) else "" for name in names}
    short = {name: name.removeprefix(namespace) for name, namespace in namespaces.items()}
    is_safe = len(set(namespaces.values()) - {""}) == 1 and len(set(short.values())) == len(short)
    return short if is_safe else {name: name for name in short}


def told_apart(titles: Mapping[Key, str], *details: Callable[[Key], str | None]) -> dict[Key, str]:
    """Titles that are alike get the first of the details that differs among them, then the next."""
    told = dict(titles)
    for detail in details:
        counts = Counter(told.values())
        alike = {key: detail(key) for key, title in told.items() if counts[title] > 1}
        kinds = Counter(title for title, _ in {(told[key], words) for key, words in alike.items()})
        told |= {key: f"{told[key]} ({words})" for key, words in alike.items() if words and kinds[told[key]] > 1}
    return told
