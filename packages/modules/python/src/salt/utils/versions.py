"""Versions as runs of digits and of letters."""

import functools
import logging
import operator
import re
import warnings

_OPERATORS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}


@functools.total_ordering
class LooseVersion:
    def __init__(self, vstring):
        self.vstring = vstring
        parts = re.findall(r"\d+|[a-z]+|[^\da-z.]+", vstring)
        self.version = [int(part) if part.isdecimal() else part for part in parts]

    def _key(self):
        # Against a number, signs such as `-` come first, and letters last.
        return tuple((1 if isinstance(part, int) else 0 if part < "0" else 2, part) for part in self.version)

    def __eq__(self, other):
        return isinstance(other, (str, LooseVersion)) and self._key() == type(self)(str(other))._key()

    def __lt__(self, other):
        return self._key() < type(self)(str(other))._key()

    def __hash__(self):
        return hash(self._key())

    def __str__(self):
        return self.vstring

    def __repr__(self):
        return "{} ('{}')".format(type(self).__name__, self)


class Version(LooseVersion):
    """As Python's packages are numbered: `1.0.dev1`, `1.0rc1`, `1.0` or `1`, `1.0.post1`."""

    _FORM = re.compile(
        r"v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|beta|preview|pre|rc|[abc])[-_.]?(\d*))?"
        r"(?:(?:-(?=\d)|[-_.]?(?:post|rev|r)[-_.]?)(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([\w.-]+))?"
    )

    def __init__(self, version):
        found = self._FORM.fullmatch(version.strip().lower())
        if not found:
            raise ValueError("Invalid version: '{}'".format(version))
        super().__init__(version)
        epoch, release, stage, count, post, dev, local = found.groups()
        self.release = tuple(map(int, release.split(".")))
        self.major, self.minor, self.micro = (self.release + (0, 0))[:3]
        is_only_dev = dev is not None and post is None
        self._order = (
            int(epoch or 0),
            tuple(map(int, re.sub(r"(\.0+)+$", "", release).split("."))),
            ({"a": 1, "b": 2}.get(stage[0], 3), int(count or 0)) if stage else (0 if is_only_dev else 4, 0),
            -1 if post is None else int(post or 0),
            (dev is None, int(dev or 0)),
            tuple((one.isdigit(), int(one) if one.isdigit() else one) for one in re.findall(r"[a-z\d]+", local or "")),
        )

    def _key(self):
        return self._order


parse = StrictVersion = Version


def version_cmp(pkg1, pkg2, ignore_epoch=False):
    one, other = (LooseVersion(str(pkg).split(":", 1)[-1] if ignore_epoch else str(pkg)) for pkg in (pkg1, pkg2))
    return (one > other) - (one < other)


def compare(ver1="", oper="==", ver2="", cmp_func=None, ignore_epoch=False):
    if oper not in _OPERATORS:
        logging.getLogger(__name__).error("Invalid operator '%s' for version comparison", oper)
        return False
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return order is not None and getattr(operator, _OPERATORS[oper])(order, 0)


def warn_until(version, message, category=DeprecationWarning, stacklevel=None, **_):
    warnings.warn(message.replace("{version}", str(version)), category, stacklevel or 2)


def kwargs_warn_until(kwargs, version, category=DeprecationWarning, stacklevel=None, **_):
    if kwargs:
        warn_until(version, "These arguments will go in {version}: " + ", ".join(kwargs), category, stacklevel or 3)
