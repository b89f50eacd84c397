"""The arguments that any state takes, which a state of one's own leaves out of what it passes on."""

STATE_REQUISITE_KEYWORDS = frozenset(
    "listen onchanges onchanges_any onfail onfail_all onfail_any onfail_stop prereq prerequired require require_any "
    "watch watch_any".split()
)
STATE_REQUISITE_IN_KEYWORDS = frozenset(
    kind + "_in" for kind in ("listen", "onchanges", "onfail", "prereq", "require", "watch")
)
STATE_RUNTIME_KEYWORDS = frozenset(
    "check_cmd cmd_opts_exclude creates failhard fire_event fun onlyif order parallel reload_grains reload_modules "
    "reload_pillar retry runas runas_password saltenv state umask unless use use_in".split()
    + ["__{}__".format(name) for name in "env id orchestration_jid prereq prerequired sls umask".split()]
    + ["__pub_" + name for name in "arg fun jid pid ret tgt tgt_type user".split()]
)
STATE_INTERNAL_KEYWORDS = STATE_REQUISITE_KEYWORDS | STATE_REQUISITE_IN_KEYWORDS | STATE_RUNTIME_KEYWORDS
