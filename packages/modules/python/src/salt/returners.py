import _saltern_dunders as dunders


def get_returner_options(virtualname=None, ret=None, attrs=None, profile_attr=None, profile_attrs=None, **kwargs):
    """Each of `attrs` from the setting `NAME.attr`, or from `NAME: {attr: ...}`, and then from a profile."""
    functions, ret = kwargs.get("__salt__") or {}, ret or {}
    opts = kwargs.get("__opts__") or dunders.data("opts")

    def setting(key):
        value = functions["config.option"](key) if "config.option" in functions else opts.get(key)
        return None if value == "" else value

    def under(prefix, attr):
        flat, nested = setting(prefix + "." + attr), setting(prefix)
        return nested.get(attr) if flat is None and isinstance(nested, dict) else flat

    prefixes = ([str(ret["ret_config"]) + "." + virtualname] if ret.get("ret_config") else []) + [virtualname]
    options, defaults = {}, kwargs.get("defaults") or {}
    for option, attr in (attrs or {}).items():
        values = [value for value in (under(prefix, attr) for prefix in prefixes) if value is not None]
        # One that is set nowhere stays out, since returners give their own default to `get`.
        if values or option in defaults:
            options[option] = values[0] if values else defaults[option]
    profile = options.get(profile_attr) and setting(options[profile_attr])
    if profile:
        options.update((option, profile.get(virtualname + "." + attr)) for option, attr in profile_attrs.items())
    return dict(options, **ret.get("ret_kwargs", {}))
