"""Makes modules of the texts that came on standard input, and serves the parent. Nothing is read from disk."""

import sys
import types


def boot(sources):
    for path, source in sources.items():
        if path.startswith("_saltern/"):
            name = path[: -len(".py")].replace("/", "_")
            module = sys.modules[name] = types.ModuleType(name)
            exec(compile(source, path, "exec"), vars(module))
    sys.modules["_saltern_serve"].serve(sources)
