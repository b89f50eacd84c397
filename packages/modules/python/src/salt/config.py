"""Settings. Only those of the running process come with their defaults."""

import copy
import glob
import os

import _saltern_dunders as dunders
import salt.utils.dictupdate
import salt.utils.yaml


def _read(path):
    with open(path, "rb") as opened:
        return salt.utils.yaml.safe_load(opened) or {}


def minion_config(path):
    opts = dunders.data("opts")
    if path is None or os.path.realpath(path) == os.path.realpath(opts.get("conf_file", "")):
        return copy.deepcopy(opts)
    folder = glob.escape(os.path.dirname(path))
    settings = _read(path) if os.path.exists(path) else {}
    more = settings.get("include") or []
    first = settings.get("default_include", glob.escape(os.path.basename(path)) + ".d/*.conf")
    for patterns in ([first], [more] if isinstance(more, str) else more):
        merged = {}
        for pattern in patterns:
            for included in sorted(glob.glob(os.path.join(folder, pattern))):
                salt.utils.dictupdate.update(merged, _read(included), merge_lists=True)
        settings.update(merged)
    return dict(settings, conf_file=path)


master_config = client_config = minion_config
