from salt._bridge import shared, split_keywords


class RunnerClient:
    def __init__(self, opts):
        self.opts = opts

    def cmd(self, fun, arg=None, pub_data=None, kwarg=None, print_event=True, full_return=False):
        run = shared("__salt__")["saltutil.runner"]
        arg, kwarg = split_keywords(arg, kwarg)
        return run(fun, arg=arg, kwarg=kwarg, full_return=full_return)
