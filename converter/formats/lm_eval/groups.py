"""lm-eval's groups of tasks, as suites. The results do not say how a group is weighted, but its totals show it."""

from collections.abc import Iterator

from converter.authoring import Json, fitting_weight, mapping


def suites_of(results: Json, totals: list[Json]) -> Iterator[Json]:
    """Of the groups that lm-eval averages. It does so over their tasks, whatever groups lie between."""
    children = {name: each for name, each in mapping(results.get("group_subtasks")).items() if each}
    tasks = {name: list(dict.fromkeys(_tasks(name, children, ()))) for name in children}
    weights = {name: fitting_weight(name, tasks[name], totals) for name in children}
    for name, weight in weights.items():
        inner = [each for each in children[name] if each in children]
        is_nested = (
            weight == "evals"
            and all(weights[each] == weight for each in inner)
            and sum(len(tasks.get(each, [each])) for each in children[name]) == len(tasks[name])
        )
        if weight:
            yield {"name": name, "benchmarks": sorted(children[name] if is_nested else tasks[name]), "weight": weight}


def _tasks(name: str, children: Json, above: tuple[str, ...]) -> Iterator[str]:
    if name not in children:
        yield name
    elif name not in above:
        for child in children[name]:
            yield from _tasks(child, children, (*above, name))
