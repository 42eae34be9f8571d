import copy
import json
import pickle
import string
from urllib.parse import quote

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalpress.errors import EvalpressError
from evalpress.masking import Masker
from evalpress.masking.sightings import Sightings
from tests.site_builder.planted import api_key, noise, private_key

MASK = "[REDACTED]"
RANDOM = noise("value")
HEX = noise("hex", 40, "0123456789abcdef")
FROM_ENVIRONMENT = 'plain "words" & more/é'
MASKER = Masker(environment={"DEPLOY_TOKEN": FROM_ENVIRONMENT})

KEYS = [
    api_key(1),
    "sk-" + "ant-api03-" + noise(2, 90),
    *(prefix + "_" + noise(prefix, 36) for prefix in ("ghp", "ghs", "github_pat", "hf", "gsk", "npm", "sk_live")),
    *(prefix + "-" + noise(prefix, 36) for prefix in ("glpat", "xoxb", "xai", "nvapi")),
    *(prefix + "_" + noise(prefix, 56) for prefix in ("fw", "pcsk", "vck", "lin_api", "sntrys")),
    "sbp_" + HEX,
    "AKIA" + noise(3, 16, string.ascii_uppercase + "234567"),
    "AIza" + noise(4, 35),
    ".".join(["eyJ" + noise(5), "eyJ" + noise(6), noise(7)]),
]
# Each text with `§` where its secret stands.
SECRETS = [
    *(("used § here", key) for key in KEYS),
    ("first\n§\nlast", api_key(1)),
    ("\x1b[31m§\x1b[0m", api_key(1)),
    ("next=%2Fa%3D§", api_key(1)),
    ("密钥是§。", api_key(1)),
    ("curl -H 'Authorization: Bearer §' https://example.com", RANDOM),
    ("Authorization: Basic §\nAccept: */*", "dXNlcjpwYXNzd29yZA=="),
    ("authorization: token §", HEX),
    ("sent bearer §.", RANDOM),
    ("x-api-key: §", HEX),
    ("Client(key='§')", RANDOM),
    ('import acme\nkey = "§"', HEX),
    ("new Client({ key: '§' })", RANDOM),
    ("curl https://example.com \\\n  -H 'accept: a;q=1' \\\n  -b '§' -s", f"theme=dark; sid={RANDOM}"),
    ('curl -sb "§" https://example.com', "sid=abcd1234"),
    ("curl --cookie § https://example.com", f"sid={RANDOM}"),
    ("Cookie: §\nHost: example.com", f"theme=dark; session={RANDOM}"),
    ("postgres://app:§@db.example.com:5432/app", "p@ss#w0rd"),
    ("redis://:§@cache", "swordfish"),
    ("git clone https://§@example.com/a.git", HEX),
    ("https://example.com/v1?api_key=§&page=2", "abcd1234"),
    ("https://example.com/v1?alt=sse&key=§", RANDOM),
    ("https://example.com/f?X-Amz-Signature=§&a=1", HEX),
    ("https://hooks.slack.com/services/§", f"T01/B02/{RANDOM}"),
    ("curl -s -u admin:§ https://example.com", "swordfish"),
    ("export ACME_API_KEY=§ && run", "plainletters"),
    ("HOME=/srv\nMY_SERVICE_TOKEN=§\nTERM=xterm", "my-secret-token"),
    ("PGPASSWORD=§ psql", "a;b,c"),
    ("DB_PASS='§'", "correct horse battery"),
    ("OPENAI_KEY=§", HEX),
    ("SECRET_KEY_BASE=§", HEX),
    ("aws_secret_access_key = §", "wJ/" + RANDOM + "+k"),
    ("ENV ACME_TOKEN §", RANDOM),
    ("login --password § --verbose", "hunter2"),
    ("login --api-key=§", "abcdefgh"),
    ('["login", "--token", "§"]', RANDOM),
    ("password=§", "swordfish"),
    ("db:\n  password: §\n  port: 1", "swordfish"),
    ("password: §", "123456"),
    ("password: §", "open-sesame"),
    ("login --password § --verbose ", "swordfish"),
    ("Server=db;Pwd=§;Port=1", "Tr0ub4dor"),
    ("token: §", RANDOM),
    ("API key: §", RANDOM),
    ('client = Client(api_key="§", retries=2)', "abcdefgh"),
    ('api_key: str = "§"', RANDOM),
    ('os.environ["ACME_API_KEY"] = "§"', RANDOM),
    ("{'password': '§', 'user': 'a'}", "sésame ouvre-toi"),
    ('{"password": "§", "user": "a"}', 'with\\"quote\\\\'),
    ('{"clientSecret":"§"}', RANDOM),
    ('{"name": "ACME_API_KEY", "value": "§"}', RANDOM),
    ("- name: ACME_API_KEY\n  value: §", RANDOM),
    ("<password>§</password>", "swordfish"),
    ("API_KEY_OPENAI=§", RANDOM),
    ("Incorrect API key provided: §.", HEX),
    ("My API key is §", RANDOM),
    ("| ACME_TOKEN | § |", RANDOM),
    ("ACME_API_KEY\t§", RANDOM),
    ("**API key:** `§`", RANDOM),
    ("api_key&quot;: &quot;§&quot;", RANDOM),
    ("machine example.com login ada password §", RANDOM),
    ("aws configure set aws_secret_access_key §", f"wJ/{RANDOM}+k"),
    ("os.environ.setdefault('ACME_API_KEY', '§')", RANDOM),
    ('header.Set("Authorization", "Basic §")', f"{RANDOM}=="),
    ("[(b'x-api-key', b'§')]", HEX),
    ("process.env.ACME_API_KEY || '§'", RANDOM),
    ('api_key = (\n    "§"\n)', RANDOM),
    ("password: |\r\n  §", RANDOM),
    ("run --api-key \\\n  §", RANDOM),
    ("mysql -u root -p§ shop", "swordfish"),
    ("sshpass -p '§' ssh db", "swordfish"),
    ("docker login -u ada -p § example.com", "swordfish"),
    ("get(url, auth=('ada', '§'))", "swordfish"),
    ("wandb login §", HEX),
    ("it printed § twice", FROM_ENVIRONMENT),
    ("?next=§", quote(FROM_ENVIRONMENT, safe="")),
    ('File "/home/§/app/main.py", line 3', "ada.l"),
    ("cd /Users/§", "zoë"),
    *(("/home/§/a", name) for name in ("use", "user1", "ursula", "nodes", "agent.x")),
    ("file:///home/§/a", "ada"),
    ("PATH=/bin:/home/§/bin", "ada"),
    ("/mnt/c/Users/§/a", "ada"),
    ("C:\\Users\\§\\AppData", "Ada Lovelace"),
    ("C:/Users/§/AppData", "ada"),
    *((f"{mount}/home/§/a", "ada") for mount in ("/scratch", "/gpfs/fs1", "/mnt/nfs")),
    ("/System/Volumes/Data/Users/§/a", "ada"),
    ("\\\\wsl$\\Ubuntu\\home\\§\\a", "ada"),
    ("/tmp/pytest-of-§/pytest-1", "ada"),
    ("open?file=%2Fhome%2F§%2Fa", "ada"),
    ("out/__home__§__models__small/results.json", "ada"),
    ("~/.claude/projects/-Users-§-code/a.jsonl", "ada"),
]
ORDINARY = [
    "sorted(x, key='name'), Item(key='submit_button_primary_2'), get(key='checkpoints/step-128000')",
    f"cache_key='{HEX}' data-key='{HEX}' " + json.dumps({"key": HEX}),
    'curl -b cookies.txt -b "sid=$SESSION_ID" https://example.com',
    "git checkout -b retries=unlimited",
    f"commit {HEX}, sha256:{HEX}, id 123e4567-e89b-12d3-a456-426614174000, @1x7f3q9k, call_{RANDOM}",
    "task-specific-fine-tuning-2024-results and sk-learn-is-a-library-for-models",
    "token = login_token.or(api_token);",
    "api_key=api_key, password=pw)",
    "password = base64.b16encode(data); token = b64encode(pair); user_pass = '%s:%s'",
    "Token: '#d0d0d0', META_KEY = 'io.modelcontextprotocol/task', token = r'[0-9a-z]+', 'password': 'string?'",
    'api_key = os.environ["OPENAI_API_KEY"]',
    "API_KEY=$OTHER_KEY TOKEN=${TOKEN} GH_TOKEN=${{ secrets.TOKEN }}",
    "OPENAI_API_KEY=<your key> ACME_API_KEY=your-api-key-here X_TOKEN=sk-...",
    'env_key = "CODEX_API_KEY"',
    "api_token: Option<String>,\npassword: str\nsecret: bytes32\npassword: SecretStr\n",
    "self.password = password\nconst token = await getToken();\nif token == other1234:",
    "use crate::credentials::get_storage; auth::tests::a_valid_call2",
    'password = input("Password: ") + "abc"',
    '{"password": "Enter your password", "credentials": "same-origin"}',
    '{"token": " the", "eos_token": "</s>", "max_tokens": 1024, "next_page_token": "a1b2c3d4e5f6"}',
    'STORAGE_KEY = "user_settings_v2"; FAIL_TO_PASS=test_one1',
    "Use Bearer authentication, as in Authorization: Bearer YOUR_ACCESS_TOKEN",
    "The secret: practice daily. Pass --password to log in.",
    "https://example.com:8080/a@b ssh://git@example.com/a.git postgres://user:password@db",
    "/home/user/app /home/runner/work https://example.com/home/about src/pages/home/Header.tsx",
    'pem.replace("-----BEGIN ' + 'PRIVATE KEY-----", "").replace("-----END ' + 'PRIVATE KEY-----", "")',
    "GOOGLE_APPLICATION_CREDENTIALS=/etc/app/account.json PWD=/srv/app",
    f"{HEX} Reset the password\n{HEX} Rotate the API key\n{HEX}  docs/api_key.md",
    f"API_KEY_ID={RANDOM} API_KEY_HASH={HEX} next_page_token, {RANDOM}",
    "check(api_key, expected_sha256_of_value); the password is case-insensitive-by-default",
    "mysql -u root -p shop; mysql --port=3306; docker login -u ada -p $TOKEN; docker run -p 80:80 mysql",
    "auth=(user, password) /app/home/index.tsx GET /api/Users/12",
    noise("image", 80) + "/AIza" + noise("image", 60) + "+",
]


def mask(value, masker=MASKER):
    return masker.mask(value, Sightings())


@pytest.mark.parametrize(("template", "secret"), SECRETS, ids=[template for template, _ in SECRETS])
def test_only_the_secret_is_masked_at_any_depth_of_json(template, secret):
    text, expected = template.replace("§", secret), template.replace("§", MASK)
    found = Sightings()
    assert MASKER.mask(text, found) == expected
    assert found.total() == 1
    assert mask([{"a": {"b": [text]}, text: 1}]) == [{"a": {"b": [expected]}, expected: 1}]
    for _ in range(2):
        text, expected = (json.dumps({"a": each}, ensure_ascii=False) for each in (text, expected))
        assert mask(text) == expected


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    for value in (text, json.dumps(text), {"text": [text]}):
        assert mask(value) is value


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"password": "open sesame", "user": "a"}, {"password": MASK, "user": "a"}),
        ({"password": 123456, "token": 123456}, {"password": MASK, "token": 123456}),
        (
            {"http.request.header.authorization": [f"Basic {RANDOM}"]},
            {"http.request.header.authorization": [f"Basic {MASK}"]},
        ),
        ({"env": {"ACME_API_KEY": "abcdefgh"}}, {"env": {"ACME_API_KEY": MASK}}),
        ({"args": ["--api-key", "abcdefgh", "--password", "-v"]}, {"args": ["--api-key", MASK, "--password", "-v"]}),
        ({"api_keys": {"acme": HEX, "keyId": HEX[::-1]}}, {"api_keys": {"acme": MASK, "keyId": HEX[::-1]}}),
        ({"API_KEY_ACME": HEX, "auth": {"request": HEX[::-1]}}, {"API_KEY_ACME": MASK, "auth": {"request": HEX[::-1]}}),
        ([["api-key", "abcdefgh"]], [["api-key", MASK]]),
        ([["X-Api-Key", "abcdefgh"]], [["X-Api-Key", MASK]]),
        ({"value": "abcdefgh", "name": "A_TOKEN"}, {"value": MASK, "name": "A_TOKEN"}),
        ({"key": "api_key", "value": {"stringValue": HEX}}, {"key": "api_key", "value": {"stringValue": MASK}}),
        ({api_key(1): 1, api_key(2): 2, MASK: 3}, {f"{MASK} (2)": 1, f"{MASK} (3)": 2, MASK: 3}),
        ({"a": "\ud800 " + api_key(1), "b": 2**70}, {"a": f"\ud800 {MASK}", "b": 2**70}),
    ],
)
def test_structure_can_make_a_value_secret(value, expected):
    before = copy.deepcopy(value)
    assert mask(value) == expected
    assert value == before


def test_schemas_and_test_results_are_not_secrets():
    value = {"password": {"type": "string", "description": "To log in"}, "test_reset_password": "FAILED"}
    assert mask(value) is value


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n+", "\n    12\t", '\\n" +\n  "', "\\n", " "])
@pytest.mark.parametrize("is_cut_off", [False, True])
def test_a_private_key_goes_and_the_lines_stay(newline, is_cut_off):
    key = private_key(1, newline)
    text = f"before\n{key[:160] if is_cut_off else key}\nafter"
    masked = mask(text)
    assert masked.replace(MASK, "").split() == ["before", "after"]
    assert len(masked.splitlines()) == len(text.splitlines())


def test_only_long_values_of_secret_variables_are_masked(tmp_path):
    environment = {
        "A_API_KEY": "twelve chars\n",
        "B_TOKEN": "eleven char",
        "EDITOR": "a long ordinary value",
        "PWD": "/a/folder/somewhere",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path),
        "A_TOKEN_FOR_CI": "another long value",
    }
    masked = mask(list(environment.values()), Masker(environment=environment))
    assert masked == [f"{MASK}\n", *list(environment.values())[1:-1], MASK]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"acme-\d+", "a acme-12 b", f"a {MASK} b"),
        (r"acmes?-\d+", "acme-12", MASK),
        (r"one|two", "two", MASK),
        (r"(?i)acme", "ACME", MASK),
        (r'pin "(?P<secret>\d+)"', 'pin "12"', f'pin "{MASK}"'),
        (r"(?m)^\d+$", "a\n12", f"a\n{MASK}"),
        (r"[A-Z]*", "a BC", f"a {MASK}"),
    ],
)
def test_patterns_from_the_settings(pattern, text, expected):
    masker = Masker([pattern], {})
    assert mask({"a": text}, masker) == {"a": expected}
    assert mask(expected, masker) is expected


def test_a_bad_pattern_is_named():
    with pytest.raises(EvalpressError, match=r"masking.patterns: '\(' is not a regular expression"):
        Masker(["("])


def test_the_fingerprint_follows_what_masking_depends_on_and_survives_pickling():
    again = pickle.loads(pickle.dumps(MASKER))
    assert mask(FROM_ENVIRONMENT, again) == MASK
    assert again.fingerprint == MASKER.fingerprint
    assert Masker([], {"EDITOR": RANDOM}).fingerprint == Masker([], {}).fingerprint
    assert len({each.fingerprint for each in (MASKER, Masker([], {}), Masker(["a"], {}))}) == 3


PIECES = st.sampled_from(
    [template.replace("§", secret) for template, secret in SECRETS]
    + [private_key(1), MASK, RANDOM, "password", "A_TOKEN", "--token", "Bearer", "/home/", "ada", "value", "name"]
    + list("\n\r\t\x00 \"'\\=:,é")
)
TEXTS = st.lists(PIECES, max_size=7).map("".join)
VALUES = st.recursive(
    TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3), max_leaves=5
)


@settings(max_examples=400)
@given(TEXTS)
def test_masking_keeps_the_line_count(text):
    assert len(mask(text).splitlines()) == len(text.splitlines())


@settings(max_examples=400)
@given(VALUES)
def test_masking_twice_is_masking_once(value):
    once, found = mask(value), Sightings()
    assert MASKER.mask(once, found) is once
    assert not found


@settings(max_examples=400)
@given(VALUES)
def test_the_quick_check_misses_nothing(value):
    unscreened = Masker(environment={"DEPLOY_TOKEN": FROM_ENVIRONMENT})
    unscreened._hints = lambda data: range(len(unscreened._rules))
    expected = mask(value, unscreened)
    assert mask(value) == expected
    for option in (0, orjson.OPT_INDENT_2):
        assert expected is value or MASKER.may_hold_secret(orjson.dumps(value, option=option))


def test_the_quick_check_clears_an_ordinary_record():
    record = {"id": "a", "usage": {"inputTokens": 1}, "key": "b", "text": "The key is that each token counts."}
    assert not MASKER.may_hold_secret(orjson.dumps(record))


@pytest.mark.parametrize(
    "unit", ["a", "\\", "--", "sk-", "eyJ-", "://a:", "/home/", "token ", "Bearer ", "curl -u a", "mysql ", "api_key, "]
)
def test_a_secret_is_found_after_a_long_run_of_near_misses(unit):
    text = f"token: x curl -u a:$B {unit * (1_000_000 // len(unit))}\n"
    assert mask(text + api_key(1)) == text + MASK
