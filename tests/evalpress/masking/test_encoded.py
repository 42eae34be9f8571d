import base64
import json
import re
from urllib.parse import quote, quote_plus

import pytest

from evalpress.masking import Masker
from evalpress.masking.sightings import Sightings
from tests.site_builder.planted import noise

SECRET = f"{noise('one', 14)}???>>>/+{noise('two', 60)}"
ENCODERS = [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]


@pytest.fixture(params=["environment", "attempt"])
def mask(request):
    """Masks a text for someone who knows the secret from there."""
    if request.param == "environment":
        masker = Masker(environment={"ACME_TOKEN": SECRET})
        return lambda text: masker.mask([text], Sightings())[0]
    return lambda text: Masker(environment={}).mask({"text": text, "api_key": SECRET}, Sightings())["text"]


@pytest.mark.parametrize("encode", ENCODERS)
@pytest.mark.parametrize("lead", ["", "a", "me:", "user:"])
def test_a_known_secret_is_masked_in_base64(mask, encode, lead):
    encoded = encode(f"{lead}{SECRET}\n".encode()).decode()
    for text in (f"sent {encoded} on", json.dumps(f"sent {encoded} on")):
        assert re.fullmatch(r'"?sent \w{0,7}\[REDACTED\]((\n|\\n)\[REDACTED\])?[\w=]{0,5}(\n|\\n)? on"?', mask(text))


@pytest.mark.parametrize(
    "encoded", [quote(SECRET), quote_plus(SECRET), re.sub("%..", lambda code: code[0].lower(), quote(SECRET))]
)
def test_a_known_secret_is_masked_in_a_url(mask, encoded):
    assert mask(f"GET /a?next={encoded}&b=1") == "GET /a?next=[REDACTED]&b=1"


def test_other_base64_is_left_alone(mask):
    text = base64.encodebytes(noise("other", 3000).encode()).decode()
    assert mask(text) == text
