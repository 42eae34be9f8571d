"""The settings that a harness ran with: which may be stored, and how they name an experiment."""

import re
from collections.abc import Mapping
from typing import Any

from converter.authoring.ids import short_hash
from evalpress.fields import Json, as_text, first
from evalpress.format.runs.labels import DIGEST_START, setting_digest
from evalpress.masking.literals import is_random
from evalpress.masking.secret_names import Name, classify, secret_start
from evalpress.masking.secret_words import KEY, SERVICE_TOKEN, in_snake_case, is_secret_setting
from evalpress.masking.shapes import SHAPE_RULES

_PLAIN_SETTINGS = re.compile(r"[\w.+=,-]{0,60}")
_CREDENTIAL = re.compile(f"(?:{KEY}|{SERVICE_TOKEN}|credentials?|authorization|headers|^token)$", re.IGNORECASE)
_NO_SECRET = re.compile(
    "(?:answer|question|input|output|target|label|text|prompt|id|sort|group)_key|(?:stop|start|end|eos|bos|pad|think_end)_token",
    re.IGNORECASE,
)
_DIGEST = re.compile(f"{DIGEST_START}[0-9a-f]{{6}}")
_ONE_WORD = re.compile(r"[\w+/=.-]{16,}")
_OF_AN_ID = re.compile(r"(?:^|_)(?:u?u?ids?|hash|sha|commit|digest|rev|version|seed|dataset|path|dir|file|name)$")
_ADDRESS_SECRETS = re.compile(r"(?<=://)[^/\s]*@|\?\S*=\S*")
_OF_THE_MODEL = re.compile(
    "model(?:name|id|path|version)?|pretrained|peft|delta|adapter|lora(?:local)?path|gguffile|subfolder|revision"
    "|checkpoint(?:path|dir)?|ckpt(?:path|dir)?|load|deployment(?:name)?|loadin[48]bit|quantization|autogptq|gptqmodel"
    "|(?:reasoning)?effort|reasoning|(?:enable)?thinking|thinking(?:budget|level)|maxthinkingtokens"
)


def public_settings(settings: Mapping[str, Any]) -> Json:
    """Those that are set, without any whose name suggests a key."""
    return {
        name: _public(value) for name, value in settings.items() if value is not None and not is_secret_setting(name)
    }


def _public(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_public, value))
    return public_settings(value) if isinstance(value, dict) else value


def storable_settings(settings: Mapping[str, Any]) -> Json:
    """A value that may be a secret becomes a digest. A credential is left out, since a new key is no new experiment."""
    kept = {
        name: _storable(value) if _NO_SECRET.fullmatch(name) or not is_secret_setting(name) else setting_digest(value)
        for name, value in settings.items()
        if value is not None and not _CREDENTIAL.search(name)
    }
    return with_digests(kept)


def _storable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_storable, value))
    if isinstance(value, str) and "://" in value:
        return _ADDRESS_SECRETS.sub("", value)
    return storable_settings(value) if isinstance(value, dict) else value


def with_digests(settings: Mapping[str, Any]) -> Json:
    """A digest stands for each value that is a secret by its shape, or by its name in any spelling."""
    return {name: _or_digest(name, value) for name, value in settings.items()}


def _or_digest(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_or_digest(name, item) for item in value]
    if isinstance(value, dict):
        return with_digests(value)
    return setting_digest(value) if _is_secret(str(name), value) else value


def _is_secret(name: str, value: Any) -> bool:
    words = in_snake_case(name)
    if not isinstance(value, str):
        return type(value) is int and classify(words) is Name.PASSWORD
    if not value or _DIGEST.fullmatch(value):
        return False
    if not _NO_SECRET.fullmatch(words):
        kind = classify(name) or classify(words)
        if is_secret_setting(words) or (kind and secret_start(kind, value) is not None):
            return True
    is_id = _OF_AN_ID.search(words) or _OF_THE_MODEL.fullmatch(_bare(name))
    if not is_id and _ONE_WORD.fullmatch(value) and is_random(value) and not value.startswith(("/", ".")):
        return True
    data = value.encode(errors="replace")
    return len(data) >= 16 and any(any(rule.find(data)) for rule in SHAPE_RULES if rule.kind != "user name")


def model_settings(arguments: Mapping[str, Any]) -> Json:
    """Those of a model's or an agent's arguments that choose its weights, or how much it reasons."""
    return {name: value for name, value in arguments.items() if _OF_THE_MODEL.fullmatch(_bare(name))}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def variant(settings: Mapping[str, Any]) -> str:
    """Settings as a part of an id: `cot=true,shots=5`, or a hash where that would be long or odd."""
    settings = with_digests(settings)
    spelled = ",".join(f"{name}={as_text(value)}" for name, value in sorted(settings.items()))
    return spelled if _PLAIN_SETTINGS.fullmatch(spelled) else short_hash(settings)


def model_among(settings: Mapping[str, Any]) -> str | None:
    """The model that a user has noted in free-form settings."""
    by_name = {_bare(name): value for name, value in settings.items()}
    model = first(by_name, "model", "modelname", "modelid", "llm")
    return model if isinstance(model, str) and model else None
