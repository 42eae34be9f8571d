"""Converters trust their input's shape, so a wrong one shows as an exception. This words it for the user."""

import tempfile
import traceback

from converter.authoring import shortened
from converter.authoring.options import Options
from converter.authoring.run import Declarations, Run
from converter.authoring.spool import Spool
from converter.inputs.faulty_fields import FieldWatch, Read
from converter.inputs.parsers import TOO_DEEP
from converter.inputs.source import ReadState
from converter.search.input_search import FoundInput
from converter.search.registry import describe_crash


def explain_crash(job: FoundInput, error: BaseException, options: Options, reading: ReadState) -> str:
    format = job.format
    if not format.is_built_in:
        file = getattr(getattr(format.convert, "__code__", None), "co_filename", "")
        return f"the converter {format.name} raised {describe_crash(error, file)}"
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if isinstance(error, KeyError):
        cause = f"{error} is missing"
    else:
        read = _faulty_read(job, error, options, reading)
        if _is_worded_by_us(error):
            cause = shortened(f"{read.field}: {error}" if read and read.field else str(error), 200)
        elif read:
            shown = f'"{shortened(read.value, 60)}"' if isinstance(read.value, str) else read.kind
            cause = f"{shortened(read.field, 200) or 'it'} cannot be {shown}"
        else:
            cause = "a value has another form than expected"
    return f"this is not what {format.name} writes ({cause}). Check the file, or name its format with --from."


def _is_worded_by_us(error: BaseException) -> bool:
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    is_ours = frame.f_globals.get("__name__", "").startswith(("converter.", "evalpress."))
    return is_ours and (traceback.extract_tb(error.__traceback__)[-1].line or "").startswith("raise ")


def _faulty_read(job: FoundInput, error: BaseException, options: Options, reading: ReadState) -> Read | None:
    """Reads the input once more, since watching every read would slow down the inputs that are sound."""
    traceback.clear_frames(error.__traceback__)  # They hold the first reading.
    reading.watch = watch = FieldWatch()
    try:
        with tempfile.TemporaryFile(dir=reading.scratch) as file:
            job.format.convert(job.source.uncached(), Run(options, Declarations(reading, Spool(file), lambda: None)))
    except Exception as again:
        return watch.culprit(again) if type(again) is type(error) else None
    finally:
        reading.watch = None
    return None
