"""Which names, of variables, fields, headers and flags, are given secrets, and which of their values are secret."""

import re
from enum import Enum
from functools import lru_cache

from evalpress.masking.literals import has_random_run, is_placeholder, is_random, looks_generated
from evalpress.masking.secret_words import KEY, PASSWORD, SERVICE_TOKEN

NAME_LIMIT = 80
"""Only this many characters at the end of a name are looked at."""
VALUE_LIMIT = 200
"""A value is judged by this many characters at its start, and then masked whole."""

_VARIANT = r"(?:_?\d\d?|_(?:base|prod|production|dev|test|staging|old|new|backup|value))?"
NAME_END = (
    f"(?:(?i:{KEY}|{PASSWORD}|secrets?|token|credentials?|authorization|auth|cookie)"
    f"|_KEY|API_?KEY_[A-Z]+|(?:GITHUB|GH|GITLAB|AZURE|DEVOPS)_PAT|Pwd)(?i:{_VARIANT})"
)
"""How every secret name ends, in syntax that both RE2 and `re` take."""
KEY_NAME = f"(?i:{KEY}|{PASSWORD}|{SERVICE_TOKEN}|authorization|client[-_]?secret)|_TOKEN|_SECRET"
"""How the names end that are given nothing but secrets."""
ANY_KEY_VALUE = "[A-Za-z0-9]{20,}"
SETTING = re.compile(
    r"(?:^|[-_])(?:id|hash|file|path|dir|url|uri|endpoint|host|name|type|header|store|env|var|helper)$", re.IGNORECASE
)
"""How a name ends that says something about a secret, as `API_KEY_FILE` does."""


class Name(Enum):
    PASSWORD = "its value may be any text"
    KEY = "its value is one word"
    TOKEN = "it is also given ordinary words, so its value must look generated"
    VAGUE = "it is also given slugs and ids, so its value must look random"
    COOKIE = "its value is a list of pairs"
    TABLE = "its value is a table of secrets, under any names"


_ORDINARY = re.compile(
    r"(?:^|[-_. ])(?:(?:eos|bos|pad|unk|sep|cls|mask|eot|eod|stop|start|end|special|image|next|prev|first|last|per|max"
    r"|public_key|page|continuation|cancel|cancellation|sync)[-_ ]?token"
    r"|(?:public|publishable|cache|primary|foreign|sort|partition|storage|idempotency|gpg|object|s3)_key"
    r"|(?:has|is|use|show|no|needs?|requires?)[-_]\w+)$"
)
_CLASSES = (
    (Name.PASSWORD, f"{PASSWORD}|pwd"),
    (
        Name.KEY,
        f"{KEY}|authorization|[a-z0-9][-_.]?secret|{SERVICE_TOKEN}",
    ),
    (Name.TOKEN, "token|secrets?"),
    (Name.COOKIE, "cookie"),
)
_CLASS_PATTERNS = [(kind, re.compile(f"(?:{pattern}){_VARIANT}$")) for kind, pattern in _CLASSES]
_NAME_END = re.compile(rf"{NAME_END}\Z")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
SCHEME = r"(?i:bearer|basic|token|api-?key|key|bot|negotiate|ntlm) +"
"""What may stand before the credentials in a header."""
_SCHEME = re.compile(SCHEME)
_COOKIE = re.compile(r"[\w.-]+=[^\s;]{8}|[\w.-]+=[^\s;]*; ?[\w.-]+=")
_SENTENCE = re.compile(r"(?i).*\bpass(?:word|phrase)s?\b|.*[.:?]$|(?:\S+ ){6}")


def classify(name: str) -> Name | None:
    """What the name says of its value; None for an ordinary name."""
    return _classify(name[-NAME_LIMIT:])


def classify_field(key: str, value: object, parent: Name | None) -> Name | None:
    """The same for a field of an object, which is itself given to a name of the class `parent`."""
    name = classify(key)
    if name and isinstance(value, dict) and key.lower().endswith(("keys", "secrets", "credentials")):
        return Name.TABLE
    if name is None and isinstance(value, str) and is_any_key(key, value):
        return Name.KEY
    if name is None and parent is Name.TABLE and not SETTING.search(_CAMEL_HUMP.sub("_", key)):
        return Name.VAGUE
    return name


def is_any_key(name: str, value: str) -> bool:
    """Names such as `judgeKey` are also given ids and hashes, so the value must be random in both cases."""
    if not (name.endswith(("Key", "_key", "-key")) and re.fullmatch(ANY_KEY_VALUE, value)):
        return False
    is_mixed = value not in (value.lower(), value.upper())
    return is_mixed and is_random(value) and not _ORDINARY.search(_CAMEL_HUMP.sub("_", name).lower())


@lru_cache(maxsize=4096)
def _classify(name: str) -> Name | None:
    if not _NAME_END.search(name):
        return None
    words = _CAMEL_HUMP.sub("_", name).lower()
    if _ORDINARY.search(words) or SETTING.search(words):
        return None
    kind = next((kind for kind, pattern in _CLASS_PATTERNS if pattern.search(words)), Name.VAGUE)
    return Name.KEY if kind is Name.TOKEN and name.isupper() and "_" in name else kind


def secret_start(name: Name, value: str) -> int | None:
    """Where the secret starts in a literal value given to such a name; None if the value is no secret."""
    scheme = _SCHEME.match(value) if name is not Name.PASSWORD else None
    start = scheme.end() if scheme else 0
    return start if _is_secret(name, value[start : start + VALUE_LIMIT].strip()) else None


def _is_secret(name: Name, value: str) -> bool:
    if is_placeholder(value):
        return False
    match name:
        case Name.PASSWORD:
            return len(value) >= 3 and not (" " in value and _SENTENCE.match(value))
        case Name.KEY:
            return len(value) >= 4 and " " not in value
        case Name.TOKEN:
            return looks_generated(value)
        case Name.VAGUE | Name.TABLE:
            return len(value) >= 12 and looks_generated(value) and has_random_run(value)
        case Name.COOKIE:
            return bool(_COOKIE.match(value))
