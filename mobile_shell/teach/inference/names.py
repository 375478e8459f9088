"""What the names that apps give their fields, keys and addresses tell."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

_FILLER = frozenset(["id", "ids", "pk", "uuid", "the", "a", "of", "to", "data", "value", "input", "field", "is", "txt"])


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`issue[dueDate]` has issue, due and date."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", name[:200])
    return tuple(re.findall(r"[^\W_]+", spaced.lower()))


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "uses", "xes", "ches")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is")) and len(word) > 2 else word


@lru_cache(maxsize=4096)
def stems(name: str) -> frozenset[str]:
    return frozenset(singular(word) for word in words(name) if word not in _FILLER and not word.isdigit())


def likeness(name: str, *others: str) -> float:
    """From 0, if no name shares a word with it, to 1, if one has the same words."""
    own = stems(name)
    scores = [len(own & stems(other)) / len(own | stems(other)) for other in others if own]
    return max(scores, default=0)


def mentions(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))


def folded(text: str) -> str:
    """Its words between spaces, without case, accents, escapes and punctuation. Each Chinese character is a word."""
    plain = re.sub(r"\\u([\da-fA-F]{4})", lambda found: chr(int(found[1], 16)), unquote(text))
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", plain)).casefold()
    return " ".join(["", *re.findall(r"[a-z0-9]+|[^\W_]", plain), ""])


def identifier(text: str) -> str:
    """Empty if the text has no Latin letter."""
    return re.sub(r"^[\d_]+", "", slug(" ".join(words(text))).replace("-", "_"))[:40].strip("_")


def is_prompt(label: str) -> bool:
    """Whether a label is a sentence, such as "Leave a comment", and so a poor name."""
    return len(words(label)) > 2 and mentions(label, vocabulary("a an the your you here what please"))


def is_token_name(name: str) -> bool:
    pattern = r"token|[cx]srf|authoriz|authentic|session|sesskey|viewstate|verification|api.?key|secret|jwt|form.?key"
    return bool(re.search(pattern, name, re.I))


def is_password_name(name: str) -> bool:
    return bool(re.search(r"pass(word|wd|phrase|code)|pwd", name, re.I))


def is_id_name(name: str) -> bool:
    return words(name)[-1:] in [(word,) for word in ("id", "ids", "pk", "uuid", "guid", "uid", "slug")]


SIGNATURE = vocabulary("sig sign signature signed hmac mac digest checksum hash md5 sha1 sha256")
NONCE = vocabulary("nonce idempotency request correlation trace traceparent random rand rnd mutation txn cachebuster")
PERSON = vocabulary("user username userid author owner creator by me login account email member reporter uid viewer")
RETURN = vocabulary("next redirect return returnto returnurl back referer referrer continue filters")

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)


def looks_random(text: str) -> bool:
    """Whether a machine made it up: a token, a hash or a long id."""
    if UUID.fullmatch(text) or re.fullmatch(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{12,}", text, re.I):
        return True
    if not re.fullmatch(r"[\w+/=.:~%-]{10,}", text, re.A):
        return False
    kinds = re.findall(r"[A-Z][a-z]{2,}|[a-z]+|[A-Z]+|\d+", text)
    return len(kinds) >= 5 and len(kinds) * 3.5 > len(text) and not re.fullmatch(r"[\d:.TZ+/-]+", text)


def is_distinctive(text: str) -> bool:
    """Whether meeting it twice is more than chance."""
    if text.lower() in ("true", "false", "null", "none", "undefined"):
        return False
    return len(text) >= (4 if text.isascii() else 2)
