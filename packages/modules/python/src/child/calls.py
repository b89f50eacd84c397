"""The calls that are under way, innermost last, and their questions to the parent."""

import os
import signal
import threading
import traceback

import _saltern_channel as channel
import _saltern_output as output

# Installed libraries have absolute paths, and text that is given to `exec` is `<string>`.
_NOT_IN_THE_TREE = ("/", "<")

_stack = []


class Job:
    """What the calls of one job share."""

    def __init__(self, jid):
        self.jid = jid
        self.context = {}
        self.initialised = set()


class Call:
    def __init__(self, job):
        self.job = job
        # `grains`, `pillar` and `opts`, once they have been asked for.
        self.data = {}
        self.asking = threading.RLock()


class Conversation:
    def __init__(self, operations):
        self._operations = operations
        self._job = Job(None)

    def perform(self, jid, umask, operation, arguments):
        # A pillar compile has no id, and must not share with the one for the next minion.
        if not _stack and (not jid or jid != self._job.jid):
            self._job = Job(jid)
        call = Call(self._job)
        _stack.append(call)
        umask_before = os.umask(umask)
        try:
            value = self._operations[operation](**arguments)
            self._finish(call, "result", value, call.job.context.pop("retcode", None))
        except BaseException as error:
            self._finish(call, "fault", _describe(error))
        finally:
            os.umask(umask_before)
            _stack.pop()

    def _finish(self, call, *message):
        if channel.is_fork():
            os._exit(0)
        output.flush()
        with call.asking:
            channel.send("reply", list(message))

    def await_answer(self):
        """The parent may call back into Python any number of times before it answers."""
        while True:
            kind, *content = channel.receive()
            if kind != "call":
                return kind, content
            self.perform(*content)


conversation = None


def current():
    if not _stack:
        raise RuntimeError("The call from Saltern has ended")
    return _stack[-1]


def forget_data():
    for call in _stack:
        call.data.pop("grains", None)
        call.data.pop("pillar", None)


def ask(question, *arguments):
    output.flush()
    with current().asking:
        channel.send("reply", ["ask", question, *arguments])
        try:
            kind, content = conversation.await_answer()
        except BaseException:
            # Such as an alarm's handler. The answer would be taken for that of the next question.
            os.kill(os.getpid(), signal.SIGTERM)
            os._exit(1)
    if kind == "answer":
        return content[0]
    import salt.exceptions

    raise getattr(salt.exceptions, content[0])(content[1])


def _describe(error):
    """An exception, with its traceback cut down to what is not ours."""
    frames = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in frames if not frame.filename.startswith(("_saltern/", "salt/", "<frozen "))]
    places = [(frame.filename, frame.lineno) for frame in frames if not frame.filename.startswith(_NOT_IN_THE_TREE)]
    is_syntax = isinstance(error, SyntaxError) and error.filename and not error.filename.startswith(_NOT_IN_THE_TREE)
    if is_syntax:
        places.append((error.filename, error.lineno))
    ending = traceback.format_exception_only(type(error), error)
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "message": error.msg if is_syntax else str(error),
        "place": places[-1] if places else None,
        "traceback": "".join(["Traceback (most recent call last):\n"] + traceback.format_list(frames) + ending),
    }
