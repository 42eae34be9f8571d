"""A host caches pages, so an old one asks this small file, past every cache, whether there is a newer site."""

from evalpress.browser_json import to_json
from site_builder.packs.pack_store import content_name

LATEST_FILE = "evalpress-latest.js"


def stamp_of(*parts: object) -> str:
    return content_name(to_json(parts))
