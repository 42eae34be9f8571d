"""Digests that name what a build made, and the version of the code that made it."""

import hashlib
import os
import sys
from functools import cache
from importlib import resources
from importlib.util import find_spec
from pathlib import Path

from evalpress.files import read_bytes

_LIBRARIES = ("markdown_it", "math_core", "pygments", "deflate", "orjson", "jinja2")


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def code_files() -> list[Path]:
    folders = (Path(str(resources.files(package))) for package in ("evalpress", "site_builder"))
    return [file for folder in folders for file in sorted(folder.rglob("*.py"))]


@cache
def code_version() -> str:
    """Changes with our code and the libraries that shape a site. It goes by content, since CI installs them anew."""
    code = hashlib.sha256(b"\0".join(map(read_bytes, code_files()))).hexdigest()
    return digest(code, sys.version_info[:2], *map(_installed, _LIBRARIES))


@cache
def converter_version() -> str:
    """Changes with all that could read the same input otherwise."""
    files = sorted(Path(str(resources.files("converter"))).rglob("*.py"))
    code = hashlib.sha256(b"\0".join(map(read_bytes, files))).hexdigest()
    return digest(code, code_version(), *map(_installed, ("pydantic", "genai_prices")))


def _installed(library: str) -> list[str]:
    """The names of its metadata folders, which hold its version. `importlib.metadata` is slow to import."""
    spec = find_spec(library)
    place = spec and (spec.submodule_search_locations or [spec.origin or ""])[0]
    names = os.listdir(Path(place).parent) if place else []
    return sorted(name for name in names if name.lower().startswith(library))
