"""Loads a user's file by Salt's rules: `__init__`, `__virtual__`, and which of its names are functions."""

import functools
import importlib
import re
import sys
import types

import _saltern_borrowed as borrowed
import _saltern_calls as calls
import _saltern_dunders as dunders
from _saltern_importer import OwnFiles


class Declined(Exception):
    """`__virtual__` said no, with or without a reason."""


class StillLoading(Exception):
    """The file's own `__virtual__` has asked for it, directly or not."""


class Loaded:
    def __init__(self, module, name):
        own = vars(module)
        aliases = own.get("__func_alias__", {})
        self.names = [name] + list(own.get("__virtual_aliases__", ()))
        self.outputters = own.get("__outputter__", {})
        public = [key for key in sorted(own) if not key.startswith("_")]
        functions = {aliases.get(key, key): own[key] for key in public if _is_function_of(module, own[key])}
        self.functions = borrowed.whose_needs_are_met(module, functions)
        self.module = module


def _is_function_of(module, value):
    if isinstance(value, functools.partial):
        return True
    return isinstance(value, types.FunctionType) and (str(value.__module__) + ".").startswith(module.__name__ + ".")


def _chosen_name(module, file_name):
    own = vars(module)
    if "__virtual__" not in own:
        return file_name
    answer, reason = own["__virtual__"](), None
    if isinstance(answer, tuple):
        answer, reason = answer
    if not answer:
        raise Declined("" if reason is None else reason)
    return answer if isinstance(answer, str) else own.get("__virtualname__", file_name)


def _prepared(module, file_name):
    if "__init__" in vars(module):
        module.__init__(dunders.data("opts"))
    return Loaded(module, _chosen_name(module, file_name))


class Loader:
    def __init__(self):
        self.files = OwnFiles(self.globals_for)
        self._loaded = {}
        self._loading = set()
        self._of_state = {}
        self._shared = {
            "__salt__": dunders.of_catalog("functions", "sys.list_functions", self.function),
            "__proxy__": {},
            "__context__": dunders.Context(lambda: calls.current().job.context),
        }
        for name in ("grains", "pillar", "opts"):
            self._shared["__{}__".format(name)] = dunders.Data(functools.partial(dunders.data, name))
        self._shared["__utils__"] = self._library("utils")
        self._of_states = {
            "__states__": dunders.of_catalog("states", "sys.list_state_functions", self.function),
            "__serializers__": self._library("serializers"),
        }

    def _library(self, kind):
        return dunders.of_library("salt." + kind, functools.partial(self._functions_in, "_" + kind), self._shared)

    def globals_for(self, path):
        folder = path.partition("/")[0]
        if folder == "_states":
            return dict(self._shared, **self._of_states, **self._of_state)
        if folder == "_runners":
            jid = calls.current().job.jid
            return dict(self._shared, __salt__=dunders.of_runners(), __jid__=jid, __jid_event__=dunders.RunEvents())
        if folder == "_engines":
            return dict(self._shared, __runners__=dunders.of_runners())
        return self._shared

    def replace_files(self, sources):
        self._loaded = {}
        self.files.replace(sources)

    def enter_state(self, variables):
        """`__env__` must be real text, so it is set in each file. Gives the variables that it replaced."""
        before, self._of_state = self._of_state, variables
        for module in self.files.modules():
            if module.__spec__.origin.startswith("_states/"):
                vars(module).update(variables)
        for path, loaded in self._loaded.items():
            if path.startswith("_states//"):
                vars(loaded.module).update(variables)
        return before

    def load(self, path):
        if path in self._loading:
            raise StillLoading(path)
        if path not in self._loaded:
            self._loading.add(path)
            try:
                self._loaded[path] = self._borrow(path) if borrowed.file_of(path) else self._run(path)
            finally:
                self._loading.remove(path)
        return self._loaded[path]

    def function(self, path, name):
        return self.load(path).functions[name]

    def _borrow(self, path):
        """Salt has files for other systems, and for libraries that few install. One that fails only declines."""
        importlib.invalidate_caches()
        try:
            return _prepared(*borrowed.run(path, self.globals_for(path)))
        except (Declined, StillLoading):
            raise
        except Exception as error:
            raise Declined("{}: {}".format(type(error).__name__, error)) from None

    def _run(self, path):
        stem = re.sub(r"(/__init__)?\.py$", "", path)
        name = stem.replace("/", ".")
        # One that declined may have tried an import that works by now.
        sys.modules.pop(name, None)
        importlib.invalidate_caches()
        with self.files.beside(stem):
            module = importlib.import_module(name)
        return _prepared(module, stem.partition("/")[2])

    def _functions_in(self, folder, wanted=None):
        """A file that fails to import is passed over, unless it is the one that is wanted."""
        found = {}
        for path in self.files.sources:
            named = re.match(folder + r"/([^_/][^/]*?)(/__init__)?\.py$", path)
            if not named:
                continue
            try:
                loaded = self.load(path)
            except (Declined, StillLoading):
                continue
            except ImportError:
                if named.group(1) == wanted:
                    raise
                continue
            found.update((name + "." + key, value) for name in loaded.names for key, value in loaded.functions.items())
        return found
