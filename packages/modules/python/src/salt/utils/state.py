def gen_tag(low):
    return "_|-".join(str(low[key]) for key in ("state", "__id__", "name", "fun"))
