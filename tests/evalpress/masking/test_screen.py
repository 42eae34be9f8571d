"""The screen lets through all that the rules would find."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalpress.masking import Masker
from evalpress.masking.screen import screen_for
from evalpress.masking.sightings import Sightings
from tests.evalpress.masking.test_masking import FROM_ENVIRONMENT, MASK, ORDINARY, PIECES, SECRETS
from tests.site_builder.planted import api_key, private_key

EXAMPLES = [*(template.replace("§", secret) for template, secret in SECRETS), *ORDINARY, private_key(1)]
EDGES = st.sampled_from(["\v", "\xa0", "ª", "²", "K", "-", "--", "curl ", "mysql ", "docker login ", "-p", "-u a:"])


class Unscreened(Masker):
    def _hints(self, json_bytes):
        return list(range(len(self._rules)))


SCREENED, UNSCREENED = (
    kind([r"PIN:(?P<secret>\d+)"], {"DEPLOY_TOKEN": FROM_ENVIRONMENT}) for kind in (Masker, Unscreened)
)


def masked(text, masker=SCREENED):
    return masker.mask(text, Sightings())


def test_it_misses_no_example():
    for text in (*EXAMPLES, *map(json.dumps, EXAMPLES), "PIN:1234"):
        assert masked(text) == masked(text, UNSCREENED)


@settings(max_examples=400)
@given(text=st.lists(PIECES | EDGES, max_size=8).map("".join))
def test_it_misses_no_mixture(text):
    assert masked(text) == masked(text, UNSCREENED)


@pytest.mark.parametrize(
    "unit", ["a", " ", "-", "a token, ", "use curl or ", "mysql is up ", "docker login ", "/usr/a"]
)
def test_a_long_text_is_searched_by_every_rule(unit):
    """A search that started again at each unit would take many minutes."""
    before = " \n".join(EXAMPLES) + "\n. "
    long = unit * (200_000 // len(unit))
    assert masked(f"{before}{long}\n{api_key(2)}").endswith(f"{long}\n{MASK}")


def test_threads_share_a_masker():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(masked, ["a " * 200_000 + api_key(2)] * 16)) == {"a " * 200_000 + MASK}


def test_a_kept_screen_that_is_damaged_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(tmp_path))
    make = screen_for.__wrapped__
    make(("heron", "wren"), is_kept=True)
    (file,) = tmp_path.glob("masking/*")
    whole = file.read_bytes()
    for content in (whole, b"", whole[:50], whole.replace(b"wren", b"lark")):
        file.write_bytes(content)
        assert make(("heron", "wren"), is_kept=True).hits(b"a wren") == [1]
