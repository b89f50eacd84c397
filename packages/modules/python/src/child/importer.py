"""Imports from texts: the stand-in for Salt's library, and the user's synced files."""

import contextlib
import importlib.machinery
import linecache
import sys
import types

import _saltern_calls as calls


def compile_file(source, path):
    """Tracebacks and `inspect` find the lines here, since no such file exists."""
    linecache.cache[path] = (len(source), None, [line + "\n" for line in source.split("\n")], path)
    return compile(source, path, "exec", dont_inherit=True)


class _SaltModule(types.ModuleType):
    def __getattr__(self, member):
        name = self.__name__ + "." + member
        if not member.startswith("__"):
            # Under Salt most modules are loaded already, so files use them without an import.
            if self.__loader__.describe(name):
                return importlib.import_module(name)
            if "_other_member" in vars(self):
                return self._other_member(self.__name__, member)
        raise AttributeError(lacks(name))


def lacks(name):
    return "Saltern has no '{}'. With 'borrow_from' it comes from an installed Salt".format(name)


class StandIn:
    """Comes before every other importer, so a real Salt on the host is never half mixed in."""

    def __init__(self, globals_for):
        self.globals_for = globals_for
        self._described = {}

    def describe(self, name):
        """A module's text and whether it is a package. The parent sends only those that are imported."""
        if name not in self._described:
            self._described[name] = calls.ask("library", "module", name)
        return self._described[name]

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] != "salt":
            return None
        if not self.describe(name):
            raise ImportError(lacks(name), name=name)
        origin = "salt/" + name[len("salt.") :].replace(".", "/") + ".py"
        return importlib.machinery.ModuleSpec(name, self, origin=origin, is_package=self.describe(name)[1])

    def create_module(self, spec):
        return _SaltModule(spec.name)

    def exec_module(self, module):
        path = module.__file__ = module.__spec__.origin
        exec(compile_file(self.describe(module.__name__)[0], path), vars(module))


_renderers = {}


def run_renderer(shared, renderer, path, source, variables):
    """Runs a file of ../renderers. It is no part of `salt`, so that it works beside a borrowed one."""
    if renderer not in _renderers:
        _renderers[renderer] = own = {"__name__": "_saltern_" + renderer}
        exec(compile_file(calls.ask("library", "renderer", renderer), "_saltern/{}.py".format(renderer)), own)
    return _renderers[renderer]["render"](path, source, dict(shared, **variables))


class OwnFiles:
    """`_modules/shop.py` is `_modules.shop`. Comes last, so an installed package wins over a helper of its name."""

    def __init__(self, globals_for):
        self.sources = {}
        self._globals_for = globals_for
        self._loading = []

    def spec_at(self, name, stem):
        is_package = stem + "/__init__.py" in self.sources
        if not is_package and stem + ".py" in self.sources:
            return importlib.machinery.ModuleSpec(name, self, origin=stem + ".py")
        if not any(path.startswith(stem + "/") for path in self.sources):
            return None
        return importlib.machinery.ModuleSpec(name, self, origin=stem + "/__init__.py", is_package=True)

    def create_module(self, spec):
        return None

    def modules(self):
        return [module for module in list(sys.modules.values()) if getattr(module, "__loader__", None) is self]

    def replace(self, sources):
        for module in self.modules():
            sys.modules.pop(module.__spec__.name, None)
        self.sources = sources
        importlib.invalidate_caches()

    @contextlib.contextmanager
    def beside(self, stem):
        """As in Salt, a file that is being loaded can import the others of its folder by their bare names."""
        self._loading.append(stem)
        try:
            yield
        finally:
            self._loading.pop()

    def find_spec(self, name, path=None, target=None):
        parent, _, own = name.rpartition(".")
        if parent:
            spec = getattr(sys.modules.get(parent), "__spec__", None)
            is_ours = spec is not None and spec.loader is self
            return self.spec_at(name, spec.origin[: -len("__init__.py")] + own) if is_ours else None
        siblings = [stem.partition("/")[0] + "/" + name for stem in self._loading[-1:]]
        stems = [stem for stem in [name, "_utils/" + name] + siblings if stem not in self._loading]
        return next(filter(None, (self.spec_at(name, stem) for stem in stems)), None)

    def exec_module(self, module):
        path = module.__file__ = module.__spec__.origin
        vars(module).update(self._globals_for(path))
        exec(compile_file(self.sources.get(path, ""), path), vars(module))
