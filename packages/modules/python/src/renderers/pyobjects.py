"""`File.managed(...)`: each call declares a state."""

import builtins
import collections
import posixpath
import re
import types

import _saltern_calls as calls
from _saltern_importer import compile_file

_REQUISITE = re.compile(r"(listen|onchanges|onfail|prereq|require|use|watch)(_in|_any|_all)?$")
_TREE_IMPORT = re.compile(r"^[ \t]*(?:import[ \t]+salt://(\S+)|from[ \t]+salt://(\S+)[ \t]+import[ \t]+([^#\n]*)).*", re.M)
_CAMEL_CASE = re.compile(r"\b(?:[A-Z][a-z\d]+)+\b")

_Extension = collections.namedtuple("Extension", "name")


class DuplicateState(Exception):
    pass


class _Reference:
    """Names a state. In its `with`, every new state has it as a requisite."""

    def __init__(self, sls, module, id_, kind):
        self._sls, self.module, self.id_, self.kind = sls, module, id_, kind

    def __call__(self):
        return {self.module: self.id_}

    def __enter__(self):
        self._sls.around.append(self)

    def __exit__(self, *fault):
        self._sls.around.pop()


class _Factory:
    def __init__(self, sls, module):
        self._sls, self._module = sls, module

    def __call__(self, id_, requisite="require"):
        return _Reference(self._sls, self._module, id_, requisite)

    def __getattr__(self, function):
        if function.startswith("__"):
            raise AttributeError(function)
        return lambda id_, **arguments: self(self._sls.declare(id_, self._module + "." + function, arguments))


def _targets(value):
    listed = value if isinstance(value, (list, tuple, set, types.GeneratorType, map, filter)) else [value]
    return [one() if isinstance(one, _Reference) else one for one in listed]


def _map_class(functions):
    class Map:
        """A subclass takes the attributes of its inner classes that match a grain, and then the pillar's `merge`."""

        def __init_subclass__(cls):
            def grain_of(entry):
                return getattr(entry[1], "__grain__", "os_family")

            inner = [entry for entry in vars(cls).items() if isinstance(entry[1], type) and entry[0][0] != "_"]
            first = list(getattr(cls, "priority", ()))
            inner.sort(key=lambda entry: (first + [grain_of(entry)]).index(grain_of(entry)))
            chosen = {}
            for name, option in inner:
                if functions["grains.get"](grain_of((name, option))) == getattr(option, "__match__", name):
                    chosen.update(entry for entry in vars(option).items() if entry[0][0] != "_")
            if hasattr(cls, "merge"):
                chosen.update(functions["pillar.get"](cls.merge) or {})
            for name, value in chosen.items():
                setattr(cls, name, value)

    return Map


class _Sls:
    def __init__(self, names):
        self.states, self.extensions, self.includes, self.around = {}, {}, [], []
        # While a file is imported, its own states and includes do not count.
        self._importing = []
        functions = names["__salt__"]
        self._names = dict(
            names,
            salt=functions,
            include=self.include,
            extend=_Extension,
            Map=_map_class(functions),
            StateFactory=lambda module, valid_funcs=None: _Factory(self, module),
        )
        for module in ("pillar", "grains", "mine", "config"):
            self._names[module] = lambda *args, _name=module + ".get", **kwargs: functions[_name](*args, **kwargs)

    def include(self, *names):
        if not self._importing:
            self.includes += names

    def declare(self, id_, function, arguments):
        declared, id_ = (self.extensions, id_.name) if isinstance(id_, _Extension) else (self.states, id_)
        if self._importing:
            return id_
        if function in declared.setdefault(id_, {}):
            raise DuplicateState("A state with id '{}', type '{}' exists".format(id_, function))
        arguments.update({key: _targets(value) for key, value in arguments.items() if _REQUISITE.match(key) and value})
        for reference in self.around:
            arguments[reference.kind] = (arguments.get(reference.kind) or []) + [reference()]
        declared[id_][function] = [{key: arguments[key]} for key in sorted(arguments)]
        return id_

    def _imported(self, path):
        source = calls.ask("template", path)
        if source is None:
            raise ImportError("Could not find the file 'salt://{}'".format(path))
        if path in self._importing:
            raise ImportError("salt://{} imports itself".format(path))
        self._importing.append(path)
        try:
            return self.run(path, source)
        finally:
            self._importing.pop()

    def run(self, path, source):
        module = types.ModuleType(posixpath.splitext(posixpath.basename(path))[0])
        own = vars(module)
        # Any such word may be a state module, even one that an earlier state of the run will bring.
        for word in set(_CAMEL_CASE.findall(source)) - set(vars(builtins)):
            own[word] = _Factory(self, re.sub(r"\B(?=[A-Z])", "_", word).lower())
        own.update(self._names, __file__=path)
        for whole, part, members in _TREE_IMPORT.findall(source):
            other = self._imported(whole or part)
            if whole:
                own[other.__name__] = other
            for words in filter(None, map(str.split, members.split(","))):
                if words[0] not in vars(other):
                    raise ImportError("'{}' was not found in 'salt://{}'".format(words[0], part))
                own[words[-1]] = vars(other)[words[0]]
        exec(compile_file(_TREE_IMPORT.sub("", source), path), own)
        return module


def render(path, source, names):
    sls = _Sls(names)
    sls.run(path, source)
    others = {"include": sls.includes, "extend": sls.extensions}
    return {**sls.states, **{key: value for key, value in others.items() if value}}
