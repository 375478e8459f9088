"""Six-character codes, as they are made and as people type them."""

import secrets
import unicodedata

from relay_lambda.keys import Secret

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
LENGTH = 6
MAX_GUESSES = 10

# Latin letters that the alphabet leaves out, then Chinese, Cyrillic and Greek characters that look like its own.
_LOOK_ALIKES = str.maketrans(
    "OIL|U〇丨АВСЕНІКМОРТХУЗΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "0111V01ABCEH1KM0PTXY3ABEZH1KMN0PTYX",
    "ー−一",
)
_LONGEST = 100


def new_code() -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(LENGTH))


def normalise(typed: str) -> str | None:
    """The code that was meant, or None if `typed` cannot be one."""
    if len(typed) > _LONGEST:
        return None
    folded = unicodedata.normalize("NFKC", typed).upper().translate(_LOOK_ALIKES)
    # Spaces, punctuation and invisible characters.
    code = "".join(character for character in folded if unicodedata.category(character)[0] not in "ZPC")
    return code if len(code) == LENGTH and set(code) <= set(ALPHABET) else None


def code_name(signing: Secret, code: str) -> str:
    """What the store calls a code. A plain hash of 30 bits would give it away to whoever reads the store."""
    return signing.sign(f"code {code}")
