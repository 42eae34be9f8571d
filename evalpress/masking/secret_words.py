"""The words by which a name suggests a secret: what converters do not store, and what masking looks for."""

import re

# Patterns in syntax that both RE2 and `re` take.
KEY = (
    "(?:api|secret|access|private|auth|account|app|client|master|admin|license|signing|encryption|subscription"
    "|service|role)[-_. ]?keys?"
)
PASSWORD = "pass(?:words?|wd|phrase)|(?:db|smtp|mail|sql|redis|ssh|user|admin|root|proxy)[-_]?(?:pass|pwd)"
SERVICE_TOKEN = (
    "(?:api|access|auth|refresh|session|bearer|bot|private|security|secret|github|gh|hf|npm|slack)[-_.]?token"
)


# What is never stored is lost for good, and settings name experiments, so these do not follow the wider lists above.
_NEVER_STORED = "api_?key|secret|password|credentials?|authorization|headers"
_SETTING = re.compile(f"{_NEVER_STORED}|(?:^|_)(?:key|token)$", re.IGNORECASE)
_WORD_GAP = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_COLUMN = re.compile(f"(?:^|_)(?:{_NEVER_STORED}|(?:access|auth|hf)_token|environ|env_vars)$")


def is_secret_setting(name: str) -> bool:
    return _SETTING.search(name) is not None


def in_snake_case(name: str) -> str:
    """`judgeKey2`, `judge-key` and `JUDGE.KEY` are all `judge_key`."""
    return _WORD_GAP.sub("_", name).lower().rstrip("_0123456789")


def is_secret_column(snake_case_name: str) -> bool:
    """Stricter than for a setting, since `key` and `secret_number` are ordinary columns."""
    return _COLUMN.search(snake_case_name) is not None
