"""Errors as users meet them: which are theirs to fix, and how they are worded."""

import errno
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

# What follows an address's path, or a bare path's as in x.csv?token=T, up to the sentence's own punctuation.
_QUERY = re.compile(r"""(://\S*?(?:[?#;]|&(?=\w+=))|\w\?(?=[\w.%-]+=))(\S*?)(?=[.,:;)'"]*(?:\s|$))""")


class UserError(ValueError):
    """Bad input. The message names the cause and the remedy; the command exits with status 2."""

    def __str__(self) -> str:
        return redacted(super().__str__())


class TrainingFailed(UserError):
    """These settings are valid but cannot be trained. In a search, that trial fails alone."""


class Caution(UserWarning):
    """What whoever quotes a result should know. The commands print the same words."""


def warn(cautions: Iterable[str]) -> None:
    """Call this from a public method, so that the warning points at its caller."""
    for caution in cautions:
        warnings.warn(caution, Caution, stacklevel=3)


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Say what any error of the user's in here is about."""
    try:
        yield
    except UserError as error:
        raise type(error)(f"{subject}: {error}") from None


def unknown(kind: str, name: object, valid: Iterable[object]) -> UserError:
    """An error for a mistyped name that offers the nearest valid ones."""
    spellings = {str(option).casefold(): str(option) for option in valid}
    nearest = get_close_matches(str(name).casefold(), spellings, n=3, cutoff=0.6)
    if nearest:
        hint = f"Did you mean {' or '.join(repr(spellings[match]) for match in nearest)}?"
    else:
        hint = f"Choose from: {listing(spellings.values(), 20)}." if spellings else "There are none yet."
    return UserError(f"Unknown {kind} {str(name)!r}. {hint}")


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names joined for a message, with the rest counted."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(str(name) for name in names[:most]) + rest


def counted(count: int, one: str, many: str = "") -> str:
    """As in "1 sector" and "4 sectors"."""
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def require_format(what: str, found: object, current: int) -> None:
    """Refuse something stored by a later release."""
    if found not in range(1, current + 1):
        raise UserError(f"{what} has format {found}, and this co2cast reads up to format {current}. Upgrade co2cast.")


def redacted(text: str) -> str:
    """The text without the password or the query's values of any address in it."""
    # With a password, the user's name stays; a lone name may be a token.
    # A password may hold spaces and @, so it ends at the last @ of the first word that has one.
    text = re.sub(r"(://[^/\s:]*):(?!\d+\b(?!\S*@)|\d+/[^\s@]*\?)[^\n@]*@(?:\S*@)?", r"\1:***@", text)
    text = re.sub(r"://[^/\s:@]+@(?![^/\s]*@)", "://***@", text)
    text = re.sub(r"(?i)(password=)[^&\s]+", r"\1***", text)
    return _QUERY.sub(lambda match: match[1] + _masked(match[2]), text)


def _masked(query: str) -> str:
    """Any value may be a token, whatever its key, and so may a word with no key."""
    return re.sub(r"([\w.-]+=(?=[^=&]))?[^&]+", r"\1***", query)


def causes(error: BaseException) -> Iterator[BaseException]:
    """The error, and then each one that led to it."""
    cause: BaseException | None = error
    while cause:
        yield cause
        cause = cause.__cause__ or cause.__context__


def sqlite_code(error: BaseException) -> str | None:
    """SQLite's primary result code, such as IOERR for SQLITE_IOERR_WRITE; None for any other kind of error."""
    name = getattr(error, "sqlite_errorname", None)
    return name.split("_")[1] if name else None


def diagnosis(error: BaseException) -> tuple[int, str]:
    """The exit status and the words for an error that no check foresaw. Libraries wrap the telling ones."""
    for cause in causes(error):
        code = getattr(cause, "errno", None) or sqlite_code(cause)
        if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "FULL", "IOERR"):
            return 1, "The disk is full. Free some space; the same command then carries on."
        if code in (errno.EACCES, errno.EROFS, errno.EPERM, "READONLY"):
            place = getattr(cause, "filename", None) or "the workspace"
            return 2, f"No permission to write {place}. Make it writable, or work in a copy."
        if isinstance(cause, MemoryError):
            return 1, "There is not enough memory. Choose fewer regions or workers, or use a machine with more."
        if isinstance(cause, ConnectionError):
            return 1, "The connection to a server was lost. When it is back, the same command carries on."
    return 1, f"{type(error).__name__}: {error}\nSet CO2CAST_DEBUG=1 for the traceback."
