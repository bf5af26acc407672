"""The one kind of error that a user can cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class MaxentError(Exception):
    """Bad input or options. The message names the cause and the fix."""

    def __str__(self) -> str:
        return printable(super().__str__())


def printable(message: str) -> str:
    """With the codes spelt out that a terminal would act on, since messages quote users' text."""
    return _CONTROL.sub(lambda code: ascii(code[0])[1:-1], message)


@contextmanager
def user_errors() -> Iterator[None]:
    """Raise what DuckDB or the file system refuses as a one-line MaxentError."""
    import duckdb

    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.InternalException:
        raise
    except duckdb.Error as error:
        raise MaxentError(_one_line(str(error))) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MaxentError(str(error)) from error
    except RuntimeError as error:
        # The Python client reports Ctrl-C during a query this way.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


@contextmanager
def known_as(private_name: str, users_name: str) -> Iterator[None]:
    """Errors call a table or column that we made by the name of what it was made from."""
    try:
        with user_errors():
            yield
    except MaxentError as error:
        raise MaxentError(str(error).replace(private_name, users_name)) from error


def _one_line(message: str) -> str:
    """DuckDB's message without its category, and without the quoted query."""
    if message.startswith("Out of Memory"):
        return "DuckDB ran out of memory; raise its memory limit, or lower threads or ngrams."
    cause = message.split("\n\nLINE ")[0]
    return " ".join(re.sub(r"^[\w ]+ Error: (maxent: )?", "", cause).splitlines())
