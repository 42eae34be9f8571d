"""From a password to the keys of a site. templates/js/shell/site_keys.js does the same in the browser."""

import hmac
import os
import re
import secrets
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from evalpress.errors import EvalpressError

PASSWORD_VARIABLE, OLD_PASSWORD_VARIABLE = "EVALPRESS_PASSWORD", "EVALPRESS_OLD_PASSWORD"
ROUNDS = 600_000
SHORTEST_PASSWORD = 12
_FEWEST_GUESSES = 10**10
_LONGEST_JUDGED = 72
"""zxcvbn takes no more."""
_NONCE_SIZE, _TAG_SIZE = 12, 16
_AROUND = re.compile(r"^[\s\ufeff]+|[\s\ufeff]+$")
_NOT_TYPED = re.compile(r"[\0-\x1f\x7f-\x9f\u200b\u2060\ufeff\ud800-\udfff]")


class WrongPasswordError(EvalpressError):
    """It does not open that site."""


class KeyRecipe(NamedTuple):
    """What a site says in the open about its key."""

    salt: str
    rounds: int

    @classmethod
    def fresh(cls) -> "KeyRecipe":
        return cls(secrets.token_hex(16), ROUNDS)


def checked_recipe(stored: Mapping[str, Any]) -> KeyRecipe:
    """Raises `ValueError` for one that would weaken the key, or take hours."""
    salt, rounds = stored.get("salt"), stored.get("rounds")
    if not (isinstance(salt, str) and len(salt) >= 32 and type(rounds) is int and ROUNDS <= rounds <= 100 * ROUNDS):
        raise ValueError("its salt or rounds")
    return KeyRecipe(salt, rounds)


@dataclass(frozen=True)
class SiteKeys:
    recipe: KeyRecipe
    master: bytes = field(repr=False)

    @property
    def check(self) -> str:
        """Tells a wrong password from a damaged file."""
        return self._key("check").hex()[:16]

    def name_of(self, file: str) -> str:
        return hmac.digest(self._key("names"), file.encode(), "sha256").hex()[:24]

    def seal(self, file: str, data: bytes) -> bytes:
        """The same file gives the same bytes. Its name is authenticated, so that none can stand in for another."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        hashed = hmac.new(self._key("nonces"), f"{file}\0".encode(), "sha256")
        hashed.update(data)
        nonce = hashed.digest()[:_NONCE_SIZE]
        return nonce + AESGCM(self._key("content")).encrypt(nonce, data, file.encode())

    def open(self, file: str, sealed: bytes) -> bytes:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            return AESGCM(self._key("content")).decrypt(sealed[:_NONCE_SIZE], sealed[_NONCE_SIZE:], file.encode())
        except InvalidTag:
            raise EvalpressError("One of its files was changed or damaged.") from None

    def peek(self, sealed: bytes) -> bytes:
        """Decrypts a file whose name is not known, and so without authenticating it."""
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        cipher = Cipher(algorithms.AES(self._key("content")), modes.GCM(sealed[:_NONCE_SIZE]))
        return cipher.decryptor().update(sealed[_NONCE_SIZE:-_TAG_SIZE])

    def _key(self, purpose: str) -> bytes:
        return hmac.digest(self.master, f"evalpress {purpose}".encode(), "sha256")


@lru_cache(maxsize=4)  # It is slow on purpose, and `view` builds again and again.
def keys_of(password: str, recipe: KeyRecipe) -> SiteKeys:
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

    # Keyboards differ in how they compose an accent, and a pasted password often ends in a space.
    typed = unicodedata.normalize("NFKC", password).strip().encode(errors="surrogatepass")
    return SiteKeys(recipe, PBKDF2HMAC(SHA256(), 32, recipe.salt.encode(), recipe.rounds).derive(typed))


def checked_password(password: str | None) -> str:
    """That one, or else the environment's, as a visitor will type it."""
    password = _AROUND.sub("", os.environ.get(PASSWORD_VARIABLE, "") if password is None else password)
    if _NOT_TYPED.search(password):
        raise EvalpressError(
            "The password holds a line break, or another character that no visitor could type. Give it as one line "
            "of UTF-8."
        )
    if len(password) >= SHORTEST_PASSWORD and _is_hard_to_guess(password):
        return password
    fault = (
        f"The password is too weak: it needs {SHORTEST_PASSWORD} characters, and must be hard to guess."
        if password
        else f"An encrypted site needs a password in {PASSWORD_VARIABLE}."
    )
    # What is printed in CI lies in a log that others read.
    offer = "Take one from a password manager." if os.environ.get("CI") else f"Here is a good one: {_good_password()}"
    raise EvalpressError(f"{fault} {offer}")


def passwords_in(*variables: str) -> list[str]:
    """To open a site that exists. Its key may hold the password's byte order mark, so both spellings count."""
    given = (value for name in variables if (value := os.environ.get(name)))
    return list(dict.fromkeys(each for value in given for each in (_AROUND.sub("", value), value)))


def _is_hard_to_guess(password: str) -> bool:
    """Anyone can download a site and try common words, dates and rows of keys offline."""
    from zxcvbn import zxcvbn

    return bool(zxcvbn(password[:_LONGEST_JUDGED], ["evalpress", "evals"])["guesses"] >= _FEWEST_GUESSES)


def _good_password() -> str:
    return "-".join("".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(5)) for _ in range(4))
