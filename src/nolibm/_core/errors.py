"""The errors that a wrong call raises. The command prints them without a traceback and exits with status 2."""


class NolibmError(Exception):
    """A request that nolibm refuses. Every one is also one of Python's own errors."""


class RequestError(NolibmError, ValueError):
    """An argument has a value that cannot be served."""


class OperandError(NolibmError, TypeError):
    """An argument has a type that cannot be served."""


class NumberError(RequestError, OperandError):
    """A Python number that the type of the other operands cannot hold."""


class ExecutionForbiddenError(NolibmError, PermissionError):
    """The system does not let this process run code that it has made."""
