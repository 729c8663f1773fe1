import errno
import os

from ._public import public


@public
class Error(Exception):
    """The base of Twinfold's errors. A message gives the place, the cause and a remedy."""


@public
class UsageError(Error, ValueError):
    """An option or an argument is wrong."""


@public
class InputError(Error, ValueError):
    """An input cannot be read, or holds something that the job cannot accept.

    `line` and `character` count from 1, and are 0 where they do not apply.
    """

    file = ""
    line = 0
    character = 0


@public
class DeviceError(Error, RuntimeError):
    """A GPU that was asked for is absent, or failed."""


@public
class OutputError(Error, OSError):
    """A result could not be written."""


@public
class InputWarning(UserWarning):
    """Something was skipped or guessed at while an input was read."""


class InputNotFoundError(InputError, FileNotFoundError):
    pass


class InputIsADirectoryError(InputError, IsADirectoryError):
    pass


class InputPermissionError(InputError, PermissionError):
    pass


class UsageTypeError(UsageError, TypeError):
    pass


_BY_CAUSE = {
    f"cannot be read: {os.strerror(code)}".lower(): kind
    for code, kind in [
        (errno.ENOENT, InputNotFoundError),
        (errno.EISDIR, InputIsADirectoryError),
        (errno.EACCES, InputPermissionError),
    ]
}


def input_error(message: str, cause: str, file: str, line: int, character: int) -> BaseException:
    # A stream that Python code feeds meets Ctrl-C first, and can pass on only its words.
    if cause.startswith("its stream failed") and "KeyboardInterrupt" in cause:
        return KeyboardInterrupt()
    made = _BY_CAUSE.get(cause.lower(), InputError)(message)
    made.file, made.line, made.character = file, line, character
    return made


def wrong(cause: str, remedy: str) -> UsageError:
    return UsageError(f"{cause}\n  {remedy}")


def wrong_type(cause: str, remedy: str) -> UsageTypeError:
    return UsageTypeError(f"{cause}\n  {remedy}")
