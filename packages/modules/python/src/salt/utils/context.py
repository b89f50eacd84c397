import contextlib

import _saltern_dunders as dunders


@contextlib.contextmanager
def func_globals_inject(func, **overrides):
    """Of `__opts__`, Saltern's own states see only `test`."""
    own = func.__globals__
    if own["__name__"] in ("salt._bridge", "_saltern_dunders"):
        own, overrides = dunders.data("opts"), {"test": overrides.get("__opts__", dunders.data("opts")).get("test")}
    before = {name: own[name] for name in overrides if name in own}
    own.update(overrides)
    try:
        yield
    finally:
        for name in overrides:
            own.pop(name, None)
        own.update(before)
