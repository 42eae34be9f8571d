"""The settings that a harness ran with: which may be stored, and how they name an experiment."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from converter.authoring.ids import short_hash
from evalpress.fields import Json, as_text, first
from evalpress.masking.secret_words import KEY, SERVICE_TOKEN, is_secret_setting

_PLAIN_SETTINGS = re.compile(r"[\w.+=,-]{0,60}")
_CREDENTIAL = re.compile(f"(?:{KEY}|{SERVICE_TOKEN}|credentials?|authorization|headers|^token)$", re.IGNORECASE)
_NO_SECRET = re.compile(
    "(?:answer|question|input|output|target|label|text|prompt|id|sort|group)_key|(?:stop|start|end|eos|bos|pad|think_end)_token",
    re.IGNORECASE,
)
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
    return {
        name: _storable(value)
        if _NO_SECRET.fullmatch(name) or not is_secret_setting(name)
        else _hidden(short_hash(value))
        for name, value in settings.items()
        if value is not None and not _CREDENTIAL.search(name)
    }


def _storable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_storable, value))
    if isinstance(value, str) and "://" in value:
        return _ADDRESS_SECRETS.sub("", value)
    return storable_settings(value) if isinstance(value, dict) else value


@cache
def _hidden(digest: str) -> str:
    """Slow to compute, and so short that many values share it."""
    return "hidden-" + hashlib.pbkdf2_hmac("sha256", digest.encode(), b"evalpress setting", 100_000).hex()[:6]


def model_settings(arguments: Mapping[str, Any]) -> Json:
    """Those of a model's or an agent's arguments that choose its weights, or how much it reasons."""
    return {name: value for name, value in arguments.items() if _OF_THE_MODEL.fullmatch(_bare(name))}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def variant(settings: Mapping[str, Any]) -> str:
    """Settings as a part of an id: `cot=true,shots=5`, or a hash where that would be long or odd."""
    spelled = ",".join(f"{name}={as_text(value)}" for name, value in sorted(settings.items()))
    return spelled if _PLAIN_SETTINGS.fullmatch(spelled) else short_hash(settings)


def model_among(settings: Mapping[str, Any]) -> str | None:
    """The model that a user has noted in free-form settings."""
    by_name = {_bare(name): value for name, value in settings.items()}
    model = first(by_name, "model", "modelname", "modelid", "llm")
    return model if isinstance(model, str) and model else None
