"""Runs the host's Mako, and tells the template's own text from what it printed."""

import posixpath
import sys

import _saltern_calls as calls
from salt.exceptions import SaltRenderError

# Mako is plain Python, so Debian's package also serves a python3 that is not Debian's.
sys.path.append("/usr/lib/python3/dist-packages")
try:
    from mako import exceptions, lookup, runtime, template
except ImportError:
    template = None
finally:
    sys.path.pop()


class _Pieces(list):
    """Each is a text and whether it was computed. The template's own are constants of the code that writes them."""

    def __init__(self):
        self._constants = {}

    def write(self, text):
        code = sys._getframe(1).f_code
        if code not in self._constants:
            self._constants[code] = set(map(id, code.co_consts))
        self.append([text, id(text) not in self._constants[code]])


def _compiled(source, path, tree):
    return template.Template(source, uri="/" + path, filename=path, lookup=tree, strict_undefined=True)


def _tree():
    class Tree(lookup.TemplateCollection):
        known = {}

        def adjust_uri(self, uri, relativeto):
            if uri.startswith("salt://"):
                return uri[len("salt:/") :]
            return posixpath.normpath(posixpath.join(posixpath.dirname(relativeto or "/"), uri))

        def get_template(self, uri, relativeto=None):
            if uri not in self.known:
                source = calls.ask("template", uri[1:])
                if source is None:
                    raise exceptions.TemplateLookupException("There is no template " + uri[1:])
                self.known[uri] = _compiled(source, uri[1:], self)
            return self.known[uri]

    return Tree()


def render(path, source, names):
    if template is None:
        raise SaltRenderError("The renderer 'mako' needs Mako in {}. Install python3-mako".format(sys.executable))
    pieces = _Pieces()
    plain = {name: names["__{}__".format(name)].value() for name in ("grains", "pillar", "opts")}
    # `context` is Mako's own name.
    given = names.pop("context")
    variables = {**plain, "salt": names["__salt__"], **names, **given}
    try:
        compiled = _compiled(source, path, _tree())
        compiled.render_context(runtime.Context(pieces, **variables))
    except Exception as error:
        # Only these frames have the line of a template.
        places = [(file, line) for _, _, _, _, file, line, _, _ in exceptions.RichTraceback().records if file]
        if isinstance(error, (exceptions.SyntaxException, exceptions.CompileException)):
            places.append((error.filename, error.lineno))
        where = "{}:{}: ".format(*places[-1]) if places else ""
        raise SaltRenderError("{}{}: {}".format(where, type(error).__name__, error)) from None
    return pieces
