"""Eval ids and attempt numbers. promptfoo's own are positions, which a filter or a new test shifts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from converter.authoring import Fields, Json, integer, mapping, mappings, short_hash, steady_id, text
from converter.formats.promptfoo.output import Output
from converter.formats.promptfoo.pictures import pictures_in

_RUNTIME_VARIABLES = ("_conversation", "sessionId")


def variables_of(row: Fields) -> Json:
    """As configured where that is known, so without what the run added."""
    return _own_variables(mapping(row.get("testCase")).get("vars") or row.get("vars"))


def _own_variables(variables: object) -> Json:
    named = mapping(variables).items()
    return {name: value for name, value in named if name not in _RUNTIME_VARIABLES and not name.startswith("__")}


def description_of(row: Fields) -> str | None:
    return text(mapping(row.get("testCase")).get("description") or row.get("description")) or None


def _base_id(description: str | None, variables: Json, *, with_pictures: bool = False) -> str:
    left_out = () if with_pictures else pictures_in(variables)
    texts = (value for name, value in sorted(variables.items()) if isinstance(value, str) and name not in left_out)
    return steady_id(description or " ".join(texts), variables)


class _Slot(NamedTuple):
    """One try at one test, in every column."""

    position: int
    base_id: str
    former_id: str
    """The id under which published links may know it."""


class _Test(NamedTuple):
    checks: str
    repeat_group: str | None
    repeat_index: int | None


class Cases:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._tests: dict[_Slot, _Test] = {}
        self._places: dict[_Slot, tuple[str, int]] = {}
        self._former_places: dict[_Slot, tuple[str, int]] = {}
        self._prompts: dict[_Slot, dict[int, str]] = defaultdict(dict)
        """For tests without variables: an id from each column's rendered prompt."""
        self.repeat = 1

    @staticmethod
    def _slot(row: Fields) -> _Slot:
        case = description_of(row), variables_of(row)
        return _Slot(row["testIdx"], _base_id(*case), _base_id(*case, with_pictures=True))

    def observe(self, row: Fields) -> None:
        if (slot := self._slot(row)) not in self._tests:
            case = mapping(row.get("testCase"))
            checks = short_hash([_outline(case.get("assert")), case.get("threshold")])
            self._tests[slot] = _Test(checks, row.get("repeatGroupId"), integer(row.get("repeatIndex")))
        if not variables_of(row) and (rendered := text(mapping(row.get("prompt")).get("raw"))):
            self._prompts[slot][row["promptIdx"]] = steady_id(description_of(row) or rendered, rendered)

    def settle(self) -> list[str]:
        """Gives the ids of all tests, run or not. Equal tests are told apart by a number."""
        self._tests = dict(sorted(self._tests.items()))
        self._former_places = self._placed({slot: slot.former_id for slot in self._tests})
        configured = list(self._configured_ids())
        self._places = self._placed(self._base_ids(configured))
        ids = list(dict.fromkeys(eval_id for eval_id, _ in self._places.values()))
        # If the configuration does not give the ids that ran, it cannot be trusted to give the others.
        return configured if set(ids) <= set(configured) else ids

    def _base_ids(self, configured: list[str]) -> dict[_Slot, str]:
        """With PROMPTFOO_STRIP_TEST_VARS the rows have no variables, and only the rest of the file tells them apart."""
        if len(configured) == len(self._tests) and all(slot in self._prompts for slot in self._tests):
            has_variables = any(test.get("vars") for test in mappings(self._output.config.get("tests")))
            if has_variables and len({slot.base_id for slot in self._tests}) < len(configured):
                return dict(zip(self._tests, configured, strict=True))
        prompts = {slot: by_column[min(by_column)] for slot, by_column in self._prompts.items()}
        kinds = Counter(base_id for base_id, _ in {(slot.base_id, prompt) for slot, prompt in prompts.items()})
        return {
            slot: prompts.get(slot, slot.base_id) if kinds[slot.base_id] > 1 else slot.base_id for slot in self._tests
        }

    def _placed(self, base_ids: dict[_Slot, str]) -> dict[_Slot, tuple[str, int]]:
        self.repeat = self._count_repeats(base_ids)
        places = {}
        has_groups = any(test.repeat_group for test in self._tests.values())
        seen: Counter[object] = Counter()
        twins: Counter[str] = Counter()
        ids: dict[object, str] = {}
        for slot, test in self._tests.items():
            base_id = base_ids[slot]
            copy, number = divmod(seen[base_id, test.checks], 1 if has_groups else self.repeat)
            seen[base_id, test.checks] += 1
            key = (base_id, test.repeat_group or (test.checks, copy))
            if key not in ids:
                ids[key] = _numbered(base_id, twins)
            places[slot] = ids[key], (test.repeat_index or 0) if test.repeat_group else number
        return places

    def former_place(self, row: Fields) -> tuple[str, int] | None:
        slot = self._slot(row)
        return self._former_places[slot] if self._former_places[slot] != self._places[slot] else None

    def place(self, row: Fields) -> tuple[str, int]:
        return self._places[self._slot(row)]

    def _count_repeats(self, base_ids: dict[_Slot, str]) -> int:
        document, config = self._output.document, self._output.config
        if stated := integer(mapping(document.get("runtimeOptions")).get("repeat")):
            return stated
        if numbers := [test.repeat_index or 0 for test in self._tests.values() if test.repeat_group]:
            return max(numbers) + 1
        # `--repeat` is not stored, but it multiplies every test alike. A run that stopped may be short of the last's.
        sizes = list(Counter((base_ids[slot], test.checks) for slot, test in self._tests.items()).values())
        common = math.gcd(*sizes[:-1])
        if not config and len(sizes) > 2 and sizes[-1] < common:
            return common
        return math.gcd(*sizes) or 1

    def _configured_ids(self) -> Iterator[str]:
        config = self._output.config
        defaults = mapping(mapping(config.get("defaultTest")).get("vars"))
        twins: Counter[str] = Counter()
        for test in mappings(config.get("tests")):
            if not isinstance(test.get("vars"), dict | None):
                continue
            variables = _own_variables({**defaults, **mapping(test.get("vars"))})
            if any("file://" in text(value) and "*" in value for value in variables.values()):
                continue  # Only promptfoo's machine knew what the pattern matches.
            for values in product(*map(_choices, variables.values())):
                yield _numbered(
                    _base_id(text(test.get("description")), dict(zip(variables, values, strict=True))), twins
                )


def _outline(assertions: object) -> list[object]:
    """Without a grader's provider, whose state changes as the run goes on."""
    return [[each.get("type"), each.get("value"), _outline(each.get("assert"))] for each in mappings(assertions)]


def _choices(value: object) -> list[object]:
    """A list of texts makes a test of each."""
    return value if isinstance(value, list) and value and isinstance(value[0], str) else [value]


def _numbered(base_id: str, twins: Counter[str]) -> str:
    twins[base_id] += 1
    return base_id if twins[base_id] == 1 else f"{base_id}-{twins[base_id]}"
