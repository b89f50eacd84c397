"""Each `salt.modules.X` and `salt.states.X`. A function that Saltern lacks fails only when it is called."""

import _saltern_calls as _calls
from _saltern_importer import lacks as _lacks
from salt._bridge import ours as _ours


def _quiet(function):
    return lambda *args, **kwargs: function(*args, **{"python_shell": False, **kwargs, "output_loglevel": "quiet"})


def _other_member(module, member):
    target = _calls.ask("library", "target", module + "." + member)
    if target is None:
        raise AttributeError(_lacks(module + "." + member))
    function = _ours(target["name"], target["kind"])
    return _quiet(function) if member.endswith("_quiet") else function
