"""What the parent can ask for."""

import inspect
import sys
import types
from collections import abc

import _saltern_borrowed as borrowed
import _saltern_calls as calls
import _saltern_channel as channel
import _saltern_dunders as dunders
import _saltern_extensions as extensions
import _saltern_output as output
from _saltern_importer import StandIn, compile_file, run_renderer
from _saltern_loader import Declined, Loader, StillLoading

_loader = Loader()


def _parameter(parameter):
    described, default = [parameter.name, parameter.kind.name], parameter.default
    if default is parameter.empty:
        return described
    # Sending an iterator would use it up.
    return described + [repr(default) if isinstance(default, abc.Iterator) else default]


def _signature(function, outputter):
    parameters = [_parameter(parameter) for parameter in inspect.signature(function).parameters.values()]
    return {"doc": function.__doc__, "outputter": outputter, "parameters": parameters}


def describe(path):
    try:
        loaded = _loader.load(path)
    except Declined as reason:
        return str(reason)
    except StillLoading:
        return None
    functions = {name: _signature(one, loaded.outputters.get(name)) for name, one in loaded.functions.items()}
    return {"names": loaded.names, "functions": functions}


def call(path, name, args, kwargs):
    return _loader.function(path, name)(*args, **kwargs)


def _through(convention):
    return lambda path, name, args, kwargs: convention(_loader.function(path, name), args, kwargs)


def state(path, name, args, kwargs, low):
    before = _loader.enter_state({"__low__": low, "__env__": low["__env__"], "__sls__": low["__sls__"]})
    try:
        prepare, done = _loader.load(path).functions.get("mod_init"), calls.current().job.initialised
        if prepare and path not in done and prepare(low):
            done.add(path)
        return call(path, name, args, kwargs)
    finally:
        _loader.enter_state(before)


def render(path, source, variables):
    module = types.ModuleType("template")
    own = vars(module)
    own.update(_loader.globals_for(""))
    for name in ("grains", "pillar", "opts"):
        own[name] = own["__{}__".format(name)] = dunders.data(name)
    own.update(variables, salt=own["__salt__"], __file__=path)
    exec(compile_file(source, path), own)
    if not callable(own.get("run")):
        raise NameError("{} must define a function run()".format(path))
    return own["run"]()


def serve(sources):
    channel.tie_to_parent()
    output.capture()
    borrowed.is_on = sources["hasSalt"]
    stand_in = StandIn(_loader.globals_for)
    sys.meta_path.insert(0, borrowed.Clients(stand_in) if borrowed.is_on else stand_in)
    sys.meta_path.append(_loader.files)
    operations = {"files": _loader.replace_files, "describe": describe, "call": call, "state": state, "render": render}
    operations.update(ext_pillar=_through(extensions.ext_pillar), renderer=_through(extensions.renderer))
    operations["script"] = lambda **details: run_renderer(_loader.globals_for(""), **details)
    calls.conversation = calls.Conversation(operations)
    calls.conversation.await_answer()
