"""A leaderboard's CSV file, which pandas writes with the models as its index."""

from converter.authoring import Json, Run, Source, csv_header, csv_rows, experiment_id, frames, is_number, present

_OWN_COLUMNS = {"win_rate", "standard_error", "n_wins", "n_wins_base", "n_total"}
_RATES = {"length_controlled_winrate": "lc_standard_error", "win_rate": "standard_error", "discrete_win_rate": ""}
_FIGURES = (*_RATES, "lc_standard_error", "standard_error", "n_wins", "n_draws", "n_wins_base", "n_total", "avg_length")
_MODEL_COLUMNS = ("name", "model", "Unnamed: 0")
_KNOWN = (*_FIGURES, *_MODEL_COLUMNS)


def is_leaderboard(source: Source) -> bool:
    return set(csv_header(source, _FIGURES)) >= _OWN_COLUMNS


def convert_leaderboard(source: Source, run: Run) -> None:
    rows = [(_model(source, line, row), _figures(source, line, row)) for line, row in csv_rows(source, _KNOWN, run)]
    main = next((name for name in _RATES if all(name in figures for _, figures in rows)), "win_rate")
    judge = source.stem.removesuffix("leaderboard").rstrip("_") or "alpaca-eval"
    for model, figures in rows:
        totals = [
            present(
                measure=name,
                value=figures[name] / 100,
                stderr=figures[spread] / 100 if spread in figures else None,
                n=round(figures.get("n_total", 0)) or None,
                direction="higher",
                main=name == main or None,
            )
            for name, spread in _RATES.items()
            if name in figures
        ]
        totals += [{"measure": name, "value": figures[name]} for name in ("avg_length",) if name in figures]
        run.snapshot(
            experiment_id=experiment_id(judge, model),
            agent="alpaca-eval",
            model=model,
            guessed=["benchmark"] * (source.stem == "leaderboard"),
            reported=figures,
            totals=totals,
        )


def _model(source: Source, line: int, row: dict[str, str]) -> str:
    """A second index, of numbers, may stand before the models."""
    names = (cell.strip() for name, cell in row.items() if name in _MODEL_COLUMNS or name.startswith("column "))
    if model := next((name for name in names if name and not name.isdigit()), None):
        return model
    raise source.error("the row names no model. Keep the column without a heading, or name it model.", line)


def _figures(source: Source, line: int, row: dict[str, str]) -> Json:
    figures = present(**{name: frames.grade(row.get(name, "").strip(" %"), source) for name in _FIGURES})
    for name, value in figures.items():
        if not is_number(value):
            raise source.error(f'{name} is "{value}", which is not a number. Use the file as it was written.', line)
    return figures
