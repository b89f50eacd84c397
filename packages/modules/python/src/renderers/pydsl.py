"""`state('id').file.managed(...)`: declarations that are filled in by attribute."""

import itertools
import types

import _saltern_calls as calls
from _saltern_importer import compile_file

_KINDS = "listen onchanges onfail prereq require use watch".split()
_REQUISITES = set(_KINDS + [kind + "_in" for kind in _KINDS])


class PyDslError(Exception):
    pass


class _Declaration:
    def __init__(self, sls, id_):
        self._sls, self._id, self._modules = sls, id_, {}

    def __getitem__(self, module):
        if module not in self._modules:
            self._modules[module] = _Module(self, module)
        return self._modules[module]

    def __getattr__(self, module):
        if module.startswith("__"):
            raise AttributeError(module)
        return self[module]

    def __str__(self):
        return self._id

    def __call__(self, check=True):
        raise PyDslError("The state '{}' cannot be run while its file is rendered".format(self._id))

    def _data(self, is_extension=False):
        return {name: module._data(is_extension) for name, module in self._modules.items()}


class _Module:
    """One module of a declaration. An attribute is a requisite, or else its function."""

    def __init__(self, declaration, name):
        self._declaration, self._name, self._function, self._arguments = declaration, name, None, []

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        self._declaration._sls.place(self)
        if name in _REQUISITES:
            return lambda *modules, **ids: self._refer(name, modules, ids)
        if self._function not in (None, name):
            raise PyDslError("Multiple state functions({}) not allowed in a state module({})!".format(name, self._name))
        self._function = name
        return _Function(self)

    def __call__(self, _function, *args, **kwargs):
        return getattr(self, _function)(*args, **kwargs)

    def __str__(self):
        return self._name

    def _refer(self, kind, modules, ids):
        modules = [getattr(one, "mod") if isinstance(one, _Function) else one for one in modules]
        if not all(isinstance(one, _Module) for one in modules):
            raise PyDslError("A requisite is a state, or a module with an ID, such as pkg='nginx'")
        targets = [(one._name, one._declaration) for one in modules] + list(ids.items())
        self._arguments += [{kind: [{module: str(id_)}]} for module, id_ in targets]
        return _Function(self)

    def _data(self, is_extension):
        if self._function is None and not is_extension:
            raise PyDslError("No state function specified for module: " + self._name)
        return ([self._function] if self._function else []) + self._arguments


class _Function:
    def __init__(self, module):
        self.mod = module

    def __call__(self, *args, **kwargs):
        if any(map(callable, args)):
            raise PyDslError("A Python function cannot be the argument of a state. Put it in _modules/")
        self.mod._arguments += [{"name": name} for name in args[:1]] + list(args[1:])
        self.mod._arguments += [{key: value} for key, value in kwargs.items()]
        return self

    def __getattr__(self, name):
        if name not in _REQUISITES:
            raise AttributeError(name)
        return getattr(self.mod, name)


class _Included:
    """The names of an included pydsl file, which is run once more if one of them is used."""

    def __init__(self, sls, name):
        self._sls, self._name, self._names = sls, name, None

    def __getattr__(self, member):
        if self._names is None:
            self._names = self._sls.names_of(self._name)
        return getattr(self._names, member)


class _Sls:
    """What a file has as `__pydsl__`."""

    def __init__(self, names):
        self._names = names
        self._declarations, self._extensions, self._includes = {}, {}, []
        self._placed, self._last, self._is_ordered = set(), None, False
        self._numbers = itertools.count(1)
        # An included file's functions declare states for whoever calls them.
        self._target = self

    def set(self, ordered=False):
        self._is_ordered = ordered

    def place(self, module):
        if self._is_ordered and module not in self._placed:
            if self._last is not None:
                module._refer("require", [self._last], {})
            self._last = module
        self._placed.add(module)

    def state(self, id=None):
        sls = self._target
        id = id or ".{}-{}".format(sls._names["__sls__"], next(sls._numbers))
        return sls._declarations.setdefault(id, _Declaration(sls, id))

    def include(self, *names, delayed=False, saltenv=None):
        self._target._includes += [{saltenv or self._names["__env__"]: name} for name in names]
        included = [_Included(self, name) for name in names]
        return None if delayed or not names else included[0] if len(names) == 1 else included

    def extend(self, *functions):
        sls = self._target
        if sls._is_ordered:
            raise PyDslError("Cannot extend() after the ordered option was turned on!")
        for declaration in (function.mod._declaration for function in functions):
            sls._declarations.pop(declaration._id, None)
            sls._extensions[declaration._id] = declaration

    def load_highstate(self, highstate):
        for id_, declaration in highstate.items():
            for key, arguments in declaration.items():
                module, _, function = key.partition(".")
                function = function or next(one for one in arguments if isinstance(one, str))
                named = {name: one[name] for one in arguments if isinstance(one, dict) for name in one}
                self.state(id_)[module](function, **named)

    def names_of(self, name):
        for path in (name.replace(".", "/") + ending for ending in (".sls", "/init.sls")):
            source = calls.ask("template", path)
            if source is not None and source.replace(" ", "").startswith("#!pydsl"):
                other = _Sls(dict(self._names, __sls__=name, sls=name))
                module = other.run(path, source)
                other._target = self._target
                return module
        raise PyDslError("'{}' is no pydsl file, so it has no names".format(name))

    def run(self, path, source):
        module = types.ModuleType(self._names["__sls__"])
        vars(module).update(self._names, __file__=path, __pydsl__=self)
        vars(module).update(state=self.state, include=self.include, extend=self.extend)
        exec(compile_file(source, path), vars(module))
        return module

    def data(self):
        high = {"include": self._includes} if self._includes else {}
        if self._extensions:
            high["extend"] = {id_: one._data(is_extension=True) for id_, one in self._extensions.items()}
        # Salt's results have this state too. There it holds the module itself, which cannot leave Python.
        self.state("_slsmod_" + self._names["__sls__"]).stateconf.set(slsmod="<module>")
        high.update((id_, one._data()) for id_, one in self._declarations.items())
        return high


def render(path, source, names):
    sls = _Sls(names)
    sls.run(path, source)
    return sls.data()
