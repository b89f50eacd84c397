"""Text and bytes."""

import difflib
import fnmatch
import re
import unicodedata


def to_bytes(s, encoding=None, errors="strict"):
    if isinstance(s, str):
        return s.encode(encoding or "utf-8", errors)
    if isinstance(s, (bytes, bytearray)):
        return bytes(s)
    raise TypeError("expected str, bytes, or bytearray not {}".format(type(s)))


def to_str(s, encoding=None, errors="strict", normalize=False):
    text = s if isinstance(s, str) else to_bytes(s).decode(encoding or "utf-8", errors)
    return unicodedata.normalize("NFC", text) if normalize else text


to_unicode = to_str


def to_num(text):
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            pass
    return text


def to_none(text):
    return None if str(text).lower() == "none" else text


def is_quoted(value):
    """The quote that is around it, or empty text."""
    return value[0] if isinstance(value, str) and value[:1] in ("'", '"') and value[0] == value[-1] else ""


def dequote(value):
    return value[1:-1] if is_quoted(value) else value


def is_hex(value):
    try:
        int(value, 16)
    except (TypeError, ValueError):
        return False
    return True


def contains_whitespace(text):
    return any(map(str.isspace, text))


def expr_match(line, expr):
    """As a glob, or else as a regular expression."""
    try:
        return fnmatch.fnmatch(line, expr) or re.fullmatch(expr, line) is not None
    except re.error:
        return False


def check_whitelist_blacklist(value, whitelist=None, blacklist=None):
    def is_in(patterns):
        return any(expr_match(value, one) for one in ([patterns] if isinstance(patterns, str) else patterns))

    return not (blacklist and is_in(blacklist)) and (not whitelist or is_in(whitelist))


def get_diff(a, b, *args, **kwargs):
    return "".join(difflib.unified_diff(list(map(to_str, a)), list(map(to_str, b)), *args, **kwargs))
