from salt._bridge import shared


class RunnerClient:
    def __init__(self, opts):
        self.opts = opts

    def cmd(self, fun, arg=None, pub_data=None, kwarg=None, print_event=True, full_return=False):
        run = shared("__salt__")["saltutil.runner"]
        return run(fun, arg=list(arg or ()), kwarg=kwarg or {}, full_return=full_return)
