"""BFCL, the Berkeley Function Calling Leaderboard: a model's result and score files."""

from collections.abc import Iterator

from converter.authoring import DeclaredSnapshot, Json, Run, Source, experiment_id, integer, mapping, present, text
from converter.formats.bfcl.attempts import write_attempt
from converter.formats.bfcl.groups import SUITES
from converter.formats.bfcl.leaderboard import convert_tables, is_table, tables_in
from converter.formats.bfcl.run_files import Category, files_of, holds_models, is_result, is_score

FIRST_COMPANION_LEADS = True

_HARNESS = "bfcl"
_NOTE = "BFCL scores a failed request as if it were an answer, which passes in some categories. Here it is errored."


def detect(source: Source) -> bool:
    if is_table(source):
        return source.named or not holds_models(source.parent)
    return is_result(source) or is_score(source)


def companions(source: Source) -> list[Source]:
    if is_table(source):
        return tables_in(source.parent) if source.name.startswith("data_") else []
    return files_of(source).every_file


def convert(source: Source, run: Run) -> None:
    if is_table(source):
        convert_tables(source, run)
        return
    files = files_of(source)
    if not files.is_model_known and not run.options.model:
        run.warn(f'its rows name no model, so its folder\'s name "{files.model}" is used. --model sets another.')
    for category in files.categories:
        snapshot = run.snapshot(
            experiment_id=experiment_id("-".join(filter(None, (_HARNESS, category.version))), files.model),
            agent=_HARNESS,
            model=files.model,
            suites=SUITES.get(category.version, ()),
            experiment={"flags": {"native_tool_calling": "FC" in files.model.split("-")}},
        )
        _convert_category(category, snapshot, run)


def _convert_category(category: Category, snapshot: DeclaredSnapshot, run: Run) -> None:
    header, *listed = (list(_rows(category.score)) if category.score else None) or [{}]
    # In older files `id` is a row's number.
    failures = {mapping(row.get("prompt")).get("id", row.get("id")): row for row in listed if not row.get("valid")}
    if header:
        snapshot.reported[f"{category.name}/accuracy"] = header["accuracy"]
        size = integer(header.get("total_count")) or None
        total = present(benchmark=category.name, measure="accuracy", value=header["accuracy"], n=size)
        snapshot.totals = [*(snapshot.totals or ()), total | {"direction": "higher"}]
    if category.result is None:
        run.warn(
            f"{category.name} has no result file, and a score file lists only failures, so its total is kept alone."
        )
        return
    is_scored = bool(header) and _are_in_step(category.result, header, failures)
    if not header:
        run.warn(f"{category.name} has no score file, so it is ungraded. `bfcl evaluate` writes one.")
    elif not is_scored:
        run.warn(f"the scores of {category.name} are of other results, so it is ungraded. Run `bfcl evaluate` again.")
    for row in _rows(category.result):
        if write_attempt(snapshot, category.name, row, failures.get(row["id"], {}), is_scored=is_scored) == "errored":
            snapshot.reported_note = _NOTE


def _are_in_step(result: Source, header: Json, failures: dict[str, Json]) -> bool:
    """A pass is written nowhere, so it can be inferred only if the score file is whole and of these very rows."""
    ids = []
    for row in _rows(result):
        ids.append(row["id"])
        scored = text(failures.get(row["id"], {}).get("model_result_raw"))
        if scored and isinstance(row.get("result"), str) and scored != row["result"]:
            return False
    counts = (header.get("total_count"), header.get("correct_count"))
    return counts == (len(ids), len(ids) - len(failures)) and failures.keys() <= set(ids)


def _rows(file: Source) -> Iterator[Json]:
    return (row for _, row in file.json_lines())
