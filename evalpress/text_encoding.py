"""Which encoding a user's file has."""

from pathlib import Path

NOT_UNICODE = "cp1252"
_KNOWN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", NOT_UNICODE)


def encoding_of(sample: bytes) -> str:
    """A form of Unicode, `NOT_UNICODE`, or `ascii` if the sample does not tell."""
    if sample.isascii() and b"\0" not in sample:  # Nearly every file, and the detector is slow to import.
        return "ascii"
    import chardet

    return chardet.detect(sample, include_encodings=_KNOWN, compat_names=False)["encoding"] or "utf-8"


def read_any_text(file: Path) -> str:
    return (data := file.read_bytes()).decode(encoding_of(data), "replace")
