"""YAML as in an SLS. Saltern reads and writes it, so PyYAML is not needed."""

import collections
from collections import abc

import _saltern_calls as calls
from salt.exceptions import CommandExecutionError


class YAMLError(Exception):
    pass


def _ask(*question):
    try:
        return calls.ask("library", *question)
    except CommandExecutionError as error:
        raise YAMLError(str(error)) from None


def _parse(stream, is_standard=False):
    text = stream.read() if hasattr(stream, "read") else stream
    return _ask("readYaml", text.decode() if isinstance(text, bytes) else text, is_standard)


def safe_load(stream):
    return _parse(stream)


load = safe_load


def _arranged(value, sort_keys, kept=collections.OrderedDict):
    if isinstance(value, (list, tuple)):
        return [_arranged(item, sort_keys, kept) for item in value]
    if not isinstance(value, abc.Mapping):
        return value
    keys = list(value)
    if sort_keys and not isinstance(value, kept):
        try:
            keys = sorted(keys)
        except TypeError:
            pass
    return {key: _arranged(value[key], sort_keys, kept) for key in keys}


def safe_dump(
    data,
    stream=None,
    default_flow_style=None,
    default_style=None,
    indent=None,
    width=None,
    allow_unicode=True,
    explicit_start=False,
    explicit_end=False,
    sort_keys=True,
):
    options = {
        "flow": "leaves" if default_flow_style is None else bool(default_flow_style),
        "style": default_style or None,
        "indent": indent,
        "width": -1 if width == float("inf") else width,
        "allowUnicode": bool(allow_unicode),
        "explicitStart": bool(explicit_start),
        "explicitEnd": bool(explicit_end),
    }
    text = _ask("writeYaml", _arranged(data, sort_keys), {key: one for key, one in options.items() if one is not None})
    if stream is None:
        return text
    stream.write(text)


dump = safe_dump
