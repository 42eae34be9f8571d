"""Secrets that are known by their own shape, or by the syntax around them."""

import re
from collections.abc import Collection, Iterator

from evalpress.masking.literals import has_random_run, is_given, looks_generated
from evalpress.masking.rules import BLANK, WORD_START, Rule, Span, pattern_rule, spans

KEY_SHAPES = {
    "OpenAI, Anthropic and others": r"sk-[\w-]{20,}",
    "Stripe": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}",
    "GitLab": r"gl(?:pat|ptt|rt|dt|cbt)-[\w-]{20,}",
    "AWS": r"(?:AKIA|ASIA)[A-Z0-9]{16,}|ABSK[A-Za-z0-9+/]{60,}=*",
    "Google": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|1//0[\w-]{60,}",
    "Slack": r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    "Hugging Face, Groq, Replicate, npm, E2B": r"(?:hf|gsk|r8|npm|e2b)_[A-Za-z0-9]{30,}",
    "xAI, Perplexity, Cerebras": r"(?:xai|pplx|csk)-[A-Za-z0-9]{30,}",
    "NVIDIA, Tavily": r"(?:nvapi|tvly)-[\w-]{24,}",
    "LangSmith, Together, Weights & Biases": r"(?:lsv2_(?:pt|sk)|tgp_v1|wandb_v1)_[\w-]{24,}",
    "PyPI, Docker Hub, Vault": r"(?:pypi-AgE|dckr_pat_|hvs\.)[\w-]{24,}",
    "Databricks, DigitalOcean, Shopify": r"(?:dapi|do[opr]_v1_|shp(?:at|ss|ca)_)[a-f0-9]{32}[A-Za-z0-9]*",
    "Fireworks, Pinecone, Vercel, Jina": r"fw_[A-Za-z0-9]{22,}|(?:pcsk|vck|jina)_[\w-]{50,}",
    "ElevenLabs, Supabase, Daytona": r"(?:sk|sbp|dtn)_[a-f0-9]{40,}",
    "Linear, Notion, Atlassian, Sentry": r"(?:lin_api|ntn)_[A-Za-z0-9]{40,}|(?:ATATT3|sntry[su]_)[\w+/=-]{50,}",
    "SendGrid": r"SG\.[\w-]{16,}\.[\w-]{16,}",
    "age": r"AGE-SECRET-KEY-1[A-Za-z0-9]{50,}",
}
_KEY = rf"{WORD_START}({'|'.join(KEY_SHAPES.values())})"
_KEY_HINT = "|".join(f"{WORD_START}(?:{shape})" for shape in KEY_SHAPES.values())
_BLOB_LENGTH = 64
_BLOB = re.compile(rb"[A-Za-z0-9+/]{%d}" % _BLOB_LENGTH)

# Between a key's lines there may be escapes, quotes, line numbers and a diff's signs, but no words.
_GAP = r"(?:[^A-Za-z]|\\[nrt])+"
_BASE64 = "[A-Za-z0-9+/=]"
_KEY_LABEL = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"(-----BEGIN {_KEY_LABEL}(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.:/()@-]*)*"
    rf"(?:(?:{_GAP})?{_BASE64}{{16,}}(?:{_GAP}{_BASE64}{{16,}})*"
    rf"(?:(?:{_GAP}{_BASE64}+){{0,2}}(?:{_GAP})?-----END {_KEY_LABEL})?"
    rf"|(?:(?:\s|\\+[nr])+{_BASE64}+)+(?:\s|\\+[nr])+-----END {_KEY_LABEL}))"
)

_URL_USER = r"""[^\x00-\x20/?#"'`\\<>:]"""
_URL_PASSWORD = r"""[^\x00-\x20/"`\\<>]"""
_URL_START = r":\\*/\\*/"

_SLASH = r"(?:\\*/|\\+)"
_PERSON = r"[\w\x80-\xc1\xc3-\xe1\xe3-\xff](?:[\w.@\x80-\xc1\xc3-\xe1\xe3-\xff-]*[\w\x80-\xbf])?"
_PATH_START = (
    r"(?:^|[^\w./~})\]*\\-]|\\+[nrtbf]|\\u[0-9a-f]{4}|\[[0-9;]*m|://(?:file)?|[ \"]-[A-Za-z]|(?:^|\s|\\n|\")[ab-])"
)
# Not any folder: /app/home/index.tsx and /api/Users/12 name nobody.
_MOUNT = (
    r"(?:private/)?var|usr|export|(?:data|nfs|gpfs|lustre|scratch)\d*|cluster|global|[a-z]"
    r"|(?:mnt|net|nfs|gpfs|lustre|(?:System/)?Volumes)(?:/[\w.-]+)?"
)
_HOME = rf"{_PATH_START}(?:/(?:{_MOUNT}))?\\*/(?:home|Users)\\*/({_PERSON})"
_WINDOWS_HOME = rf"[A-Za-z]:{_SLASH}[Uu]sers{_SLASH}({_PERSON}(?: {_PERSON}\\)?)"
# Accounts of sandboxes and CI machines, and names that stand in for anyone's.
_SANDBOX_USERS = ("user", "runner", "sandbox", "ubuntu", "node", "agent")
_NOBODY = {
    *_SANDBOX_USERS, "username", "you", "me", "name", "runneradmin", "app", "vscode", "linuxbrew", "jovyan", "ec2",
    "shared", "public", "default", "all", "root", "unknown",
}  # fmt: skip


def _find_keys(data: bytes) -> Iterator[Span]:
    for start, end in spans(_KEY, data, group=1):
        key = data[start:end]
        is_in_blob = start >= _BLOB_LENGTH and key.isalnum() and _BLOB.match(data, start - _BLOB_LENGTH, start)
        if not is_in_blob and has_random_run(key.decode()):
            yield start, end


def _find_windows_users(data: bytes) -> Iterator[Span]:
    # A name may hold a space only if a backslash follows it, which the pattern has to take along.
    for start, end in spans(_WINDOWS_HOME, data, group=1):
        name = data[start:end].removesuffix(b"\\")
        if data.startswith((b'\\"', b"\\n"), end - 1):
            name = name.partition(b" ")[0]
        if _is_person(name.decode("latin-1")):
            yield start, start + len(name)


def _is_person(name: str) -> bool:
    return name.partition("-")[0].lower() not in _NOBODY


def _other_than(names: Collection[str]) -> str:
    """The start of any other name. Hyperscan has no look-ahead, and sandbox paths fill real transcripts."""
    if "" in names:
        return r"[\w.@\x80-\xff]"
    firsts = sorted({name[0] for name in names})
    branches = (first + _other_than([name[1:] for name in names if name[0] == first]) for first in firsts)
    return f"(?:[^{''.join(firsts)}]|{'|'.join(branches)})"


def _is_token(value: str) -> bool:
    return looks_generated(value) and is_given(value)


SHAPE_RULES = (
    pattern_rule("private key", _PRIVATE_KEY, hint="PRIVATE KEY(?: BLOCK)?-----"),
    Rule("API key", _KEY_HINT, _find_keys),
    pattern_rule("JSON web token", rf"{WORD_START}(eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w.-]*[\w-])"),
    pattern_rule("bearer token", rf"(?i:bearer)(?:{BLANK}+|%20)([\w.~+/|-]{{7,}}[\w+/-]=*)", _is_token),
    pattern_rule("URL credentials", rf"{_URL_START}{_URL_USER}*:({_URL_PASSWORD}+)@[\w\[]", is_given),
    pattern_rule("URL credentials", rf"{_URL_START}([\w.~%-]{{16,}})(?::[\w-]*)?@[\w\[]", has_random_run),
    pattern_rule(
        "URL credentials",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/"
        r"|api\.telegram\.org/bot\d+:)([\w/-]{20,})",
        has_random_run,
    ),
    pattern_rule("user name", _HOME, _is_person, hint=rf"/(?:home|Users)\\*/{_other_than(_SANDBOX_USERS)}"),
    Rule("user name", rf":{_SLASH}[Uu]sers", _find_windows_users),
    pattern_rule("user name", r"wsl(?:\$|\.localhost)\\+[\w.-]+\\+home\\+([\w.-]+)", _is_person),
    pattern_rule("user name", r"/pytest-of-([\w.-]+)", _is_person),
    pattern_rule("user name", r"(?:=|%2F%2F)%2F(?:home|Users)%2F([\w.-]+)", _is_person),
    # lm-eval names a folder after a local model's path, and Claude Code after a project's.
    pattern_rule("user name", rf"{WORD_START}__(?:home|Users)__([A-Za-z0-9.-]+)__", _is_person),
    pattern_rule("user name", r"projects/-(?:home|Users)-([A-Za-z0-9]+)", _is_person),
)
