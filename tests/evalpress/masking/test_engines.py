"""Masking gives the same results with google-re2 and without it."""

import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalpress.masking import Masker, engines, rules
from evalpress.masking.sightings import Sightings
from tests.evalpress.masking.test_masking import FROM_ENVIRONMENT, MASK, ORDINARY, PIECES, SECRETS
from tests.site_builder.planted import api_key, private_key

EXAMPLES = [*(template.replace("§", secret) for template, secret in SECRETS), *ORDINARY, private_key(1)]
EDGES = st.sampled_from(["\v", "\xa0", "ª", "²", "K", "-", "--", "curl ", "mysql ", "docker login ", "-p", "-u a:"])


def masking_with(engine):
    with patch.object(rules, "ENGINE", engine):
        masker = Masker([r"PIN:(?P<secret>\d+)"], {"DEPLOY_TOKEN": FROM_ENVIRONMENT})

    def mask(text):
        found = Sightings()
        with patch.object(rules, "ENGINE", engine):
            return masker.mask(text, found), found, masker.may_hold_secret(json.dumps(text).encode())

    return mask


@pytest.fixture(scope="module")
def portable():
    return masking_with(engines.PORTABLE)


@pytest.fixture(scope="module")
def re2():
    return masking_with(engines.RE2)


def test_the_engines_agree_on_every_example(portable, re2):
    for text in (*EXAMPLES, *map(json.dumps, EXAMPLES), "PIN:1234"):
        assert portable(text) == re2(text)


@settings(max_examples=400)
@given(text=st.lists(PIECES | EDGES, max_size=8).map("".join))
def test_the_engines_agree_on_mixtures(portable, re2, text):
    assert portable(text) == re2(text)


@pytest.mark.parametrize(
    "unit", ["a", " ", "-", "a token, ", "use curl or ", "mysql is up ", "docker login ", "/usr/a"]
)
def test_without_re2_a_long_text_is_searched_by_every_rule(portable, unit):
    """A search that started again at each unit would take many minutes."""
    before = " \n".join(EXAMPLES) + "\n. "
    long = unit * (200_000 // len(unit))
    assert portable(f"{before}{long}\n{api_key(2)}")[0].endswith(f"{long}\n{MASK}")
