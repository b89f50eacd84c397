"""Jinja is Saltern's."""

from salt._bridge import ours
from salt.exceptions import CommandExecutionError, SaltRenderError


def render_jinja_tmpl(tmplstr, context, tmplpath=None):
    variables = {name: value for name, value in context.items() if name not in ("salt", "opts", "saltenv")}
    options = {"saltenv": context["saltenv"]} if context.get("saltenv") else {}
    # A `#!` line of the text's own must stay text, so one goes before it, which `text` takes off again.
    try:
        return ours("slsutil.renderer")(string="#!text|jinja\n" + tmplstr, context=variables, **options)
    except CommandExecutionError as error:
        raise SaltRenderError(error) from error
