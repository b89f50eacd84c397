import re
import urllib.parse


def parse(url):
    """The path and the environment of a `salt://` URL."""
    if not url.startswith("salt://"):
        return url, None
    path, _, saltenv = url[len("salt://") :].partition("?saltenv=")
    return path, saltenv or None


def create(path, saltenv=None):
    return "salt://" + path + ("?saltenv=" + saltenv if saltenv else "")


def validate(url, protos):
    return urllib.parse.urlparse(url).scheme in protos


def strip_proto(url):
    return re.sub(r"^[^:/]+://", "", url)


def redact_http_basic_auth(output):
    return re.sub(r"(https?://)\S*@", r"\1<redacted>@", output)
