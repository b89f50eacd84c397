"""Calls on this minion and, from the master's own code, on others."""

import types

import _saltern_dunders as dunders
from salt._bridge import refuse_other_minion, shared, split_keywords
from salt.runner import RunnerClient


class Caller:
    def __init__(self, c_path=None, mopts=None):
        refuse_other_minion(mopts or {})
        self.opts = dunders.data("opts")
        self.sminion = types.SimpleNamespace(functions=shared("__salt__"), opts=self.opts)

    def cmd(self, fun, *args, **kwargs):
        return self.sminion.functions[fun](*args, **kwargs)

    function = cmd


class LocalClient:
    def __init__(self, c_path=None, mopts=None, **connection):
        pass

    def cmd(self, tgt, fun, arg=(), timeout=None, tgt_type="glob", ret="", kwarg=None):
        arg, kwarg = split_keywords(arg, kwarg)
        options = {"arg": arg, "timeout": timeout, "tgt_type": tgt_type, "ret": ret, "kwarg": kwarg}
        given = {name: value for name, value in options.items() if value}
        return RunnerClient(None).cmd("salt.execute", kwarg=dict(given, tgt=tgt, fun=fun))

    def destroy(self):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *fault):
        pass


get_local_client = LocalClient
