"""The fields by which the browser slices a run's attempts."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from evalpress.fields import number_in
from evalpress.query.finding.vocabulary import META, Value, as_values

_LONGEST_VALUE = 100
_MOST_VALUES_OF_AN_ATTEMPT = 20
_FEW_VALUES, _MOST_VALUES = 12, 200
_MOST_METADATA_FIELDS = 40
_NAMES_AN_ID = re.compile(r"[._](?i:id|idx|index|key)$|[a-z]Id$")

Facets = dict[str, tuple[Value, ...] | None]
"""One attempt's values, by field. None stands for values that the site does not get."""


def facets_of(fields: Mapping[str, Any]) -> Facets:
    """`fields` are masked. Those without a value are left out."""
    facets: Facets = {}
    for name, value in fields.items():
        if type(value) is int or (type(value) is str and value and _is_label(value)):  # Most are, and this is quicker.
            facets[name] = (value,)
        elif value != [] and (values := tuple(as_values(value))):
            facets[name] = values if _are_labels(name, values) else None
    return facets


def choose_facets(attempts: Sequence[Facets], evals: int) -> tuple[list[str], list[str]]:
    """A run's facets, and the fields that it has but withholds, so that the browser does not take them for absent."""
    counts = Counter(name for each in attempts for name in each)
    chosen: list[str] = []
    for name in sorted(counts, key=lambda name: (not name.startswith(META), -counts[name], name)):
        is_metadata = name.startswith(META)
        if is_metadata and len(chosen) >= _MOST_METADATA_FIELDS:
            continue
        distinct = {each.get(name, ()) for each in attempts}
        if None not in distinct and (
            not is_metadata or _slices_well(name, set().union(*filter(None, distinct)), evals)
        ):
            chosen.append(name)
    return sorted(chosen), sorted(counts.keys() - chosen)


def facet_column(attempts: Sequence[Facets], name: str) -> tuple[list[tuple[Value, ...]], list[int]]:
    """The distinct lists of values, and each attempt's place among them."""
    known: dict[str, tuple[int, tuple[Value, ...]]] = {}
    owned = (each.get(name) or () for each in attempts)
    # By their spelling, since Python holds True and 1 equal.
    places = [known.setdefault(repr(values), (len(known), values))[0] for values in owned]
    return [values for _, values in known.values()], places


def _are_labels(name: str, values: Sequence[Value]) -> bool:
    if name in ("tool", "tag"):
        return True
    texts = (each for each in values if isinstance(each, str))
    return len(values) <= _MOST_VALUES_OF_AN_ATTEMPT and all(map(_is_label, texts))


def _is_label(text: str) -> bool:
    """A condition cannot name a value that starts or ends with a space."""
    return len(text) <= _LONGEST_VALUE and text == text.strip()


def _slices_well(name: str, values: set[Value], evals: int) -> bool:
    if len(values) <= max(_FEW_VALUES, min(_MOST_VALUES, evals // 2)):
        return True
    return not _NAMES_AN_ID.search(name) and all(number_in(each) is not None for each in values)
