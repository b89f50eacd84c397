"""The exceptions that modules raise and catch."""


class SaltException(Exception):
    def __init__(self, message=""):
        self.message = self.strerror = str(message)
        super().__init__(self.message)


def _outline(value):
    if isinstance(value, dict):
        entries = (["{}:".format(key)] + ["    " + line for line in _outline(item)] for key, item in value.items())
        return [line for entry in entries for line in entry]
    if isinstance(value, (list, tuple)):
        return ["- " + "\n  ".join(_outline(item)) for item in value]
    return str(value).split("\n")


class CommandExecutionError(SaltException):
    def __init__(self, message="", info=None):
        self.error, self.info = str(message), info
        if info:
            sentence = self.error if self.error[-1:] in ".?!" else self.error + "."
            message = "{} Additional info follows:\n\n{}".format(sentence, "\n".join(_outline(info))).lstrip()
        super().__init__(message)


class SaltInvocationError(SaltException, TypeError):
    pass


class ArgumentValueError(CommandExecutionError):
    pass


class CheckError(CommandExecutionError):
    pass


class InvalidConfigError(CommandExecutionError):
    pass


class InvalidEntityError(CommandExecutionError):
    pass


class AuthenticationError(SaltException):
    pass


class AuthorizationError(SaltException):
    pass


class CommandNotFoundError(SaltException):
    pass


class FileLockError(SaltException):
    pass


class LoaderError(SaltException):
    pass


class MinionError(SaltException):
    pass


class PkgParseError(SaltException):
    pass


class SaltClientError(SaltException):
    pass


class SaltConfigurationError(SaltException):
    pass


class SaltRenderError(SaltException):
    def __init__(self, message="", line_num=None, buf="", marker="", trace=None):
        self.error, self.line_num, self.buffer = message, line_num, buf
        super().__init__("{}; line {}".format(message, line_num) if line_num and buf else message)


class TemplateError(SaltException):
    pass


class TimedProcTimeoutError(SaltException):
    pass


class TimeoutError(SaltException):
    pass


class EauthAuthenticationError(SaltException):
    pass


class FileserverConfigError(SaltException):
    pass


class InvalidKeyError(SaltException):
    pass


class PublishError(SaltException):
    pass


class SaltCacheError(SaltException):
    pass


class SaltClientTimeout(SaltException):
    pass


class SaltCloudException(SaltException):
    pass


class SaltDaemonNotRunning(SaltException):
    pass


class SaltDeserializationError(SaltException):
    pass


class SaltMasterError(SaltException):
    pass


class SaltNoMinionsFound(SaltException):
    pass


class SaltReqTimeoutError(SaltException):
    pass


class SaltRunnerError(SaltException):
    pass


class SaltWheelError(SaltException):
    pass


class TokenAuthenticationError(SaltException):
    pass


class SaltCloudConfigError(SaltCloudException):
    pass


class SaltCloudExecutionFailure(SaltCloudException):
    pass


class SaltCloudExecutionTimeout(SaltCloudException):
    pass


class SaltCloudNotFound(SaltCloudException):
    pass


class SaltCloudSystemExit(SaltCloudException):
    pass


class SaltSystemExit(SystemExit):
    def __init__(self, code=0, msg=None):
        super().__init__(msg or code)
        self.code, self.message = code, msg


def get_error_message(error):
    return error.args[0] if error.args else ""
