"""What the modules of an installed Salt need of the loader that they were written for."""

import functools
import importlib.machinery
import importlib.util
import os
import sys

# Whether `salt` is the real library.
is_on = False


def file_of(path):
    """A borrowed file is known as `_states//usr/lib/...`. None for a file of the tree."""
    file = path.partition("/")[2]
    return file if file.startswith("/") else None


def run(path, dunders):
    """Under the name that Salt would give it, by which its decorators find their way."""
    file = file_of(path)
    stem = os.path.basename(os.path.dirname(file) if file.endswith("/__init__.py") else file[: -len(".py")])
    name = "salt.loaded.int.{}.{}".format(path.partition("/")[0][1:], stem)
    spec = importlib.util.spec_from_file_location(name, file)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(dunders)
    spec.loader.exec_module(module)
    # Some import or define stand-ins for them, which Salt replaces too.
    vars(module).update(dunders)
    return module, stem


def whose_needs_are_met(module, functions):
    """`@depends` leaves it to the loader to take a function away."""
    depends = getattr(sys.modules.get("salt.utils.decorators"), "Depends", None)
    if not is_on or depends is None:
        return functions
    kind, stem = ("." + module.__name__).split(".")[-2:]
    named = {stem + "." + name: function for name, function in functions.items()}
    depends.enforce_dependencies(named, kind, stem)
    return {name.partition(".")[2]: function for name, function in named.items()}


def with_defaults(opts):
    """Salt's code takes it for granted that each of its settings is there."""
    import salt.config

    of_master = salt.config.DEFAULT_MASTER_OPTS if opts.get("__role") == "master" else {}
    return {**salt.config.DEFAULT_MINION_OPTS, **of_master, **opts}


class Clients:
    """An importer. Salt's clients would look for Salt's daemons, so the stand-in's take their place."""

    REPLACED = {"salt.client": ("Caller", "LocalClient", "get_local_client"), "salt.runner": ("RunnerClient",)}

    def __init__(self, stand_in):
        self._stand_in = stand_in

    def _make(self, name, member, *args, **kwargs):
        module = importlib.util.module_from_spec(self._stand_in.find_spec(name))
        self._stand_in.exec_module(module)
        return getattr(module, member)(*args, **kwargs)

    def find_spec(self, name, path=None, target=None):
        if name == "salt._bridge":
            return self._stand_in.find_spec(name)
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in self.REPLACED else None
        if spec is None:
            return None
        run_real = spec.loader.exec_module

        def exec_module(module):
            run_real(module)
            vars(module).update({member: functools.partial(self._make, name, member) for member in self.REPLACED[name]})

        spec.loader.exec_module = exec_module
        return spec
