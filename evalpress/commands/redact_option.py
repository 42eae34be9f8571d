"""`--redact`, for the commands of which some formats are made for others and some for the user."""

import click

from evalpress.masking import Masker
from evalpress.settings import Settings

_FOR_OTHERS = ("markdown", "latex", "svg", "every-eval-ever")

redact_option = click.option(
    "--redact/--no-redact", default=None, help="Mask secrets in a format that is made for others. On by default."
)


def masker_for(style: str, redact: bool | None, settings: Settings) -> Masker | None:
    if style not in _FOR_OTHERS:
        if redact:
            raise click.UsageError(f"The format {style} is never masked. Make it from an `evalpress copy --redact`.")
        return None
    return Masker(settings.masking.patterns) if (settings.masking.enabled if redact is None else redact) else None
