"""A path or a URL to bytes, and a name that is safe to show."""

import re
import time
from http import HTTPStatus
from pathlib import Path

from co2cast.data.reading import limits
from co2cast.errors import UserError

_URL = re.compile(r"([a-z][a-z0-9+.-]+)://(.*)", re.IGNORECASE | re.DOTALL)
# A login, a login whose password has an unescaped / ? or #, and the query, where tokens go.
_SECRETS = re.compile(r"^[^/?#]*@|^[^/:]*:(?!\d+/)[^@]*@|[?#;].*", re.DOTALL)


def fetch(source: str | Path) -> tuple[str, bytes]:
    url = _URL.fullmatch(str(source))
    if not url:
        return str(source), _read_file(Path(source))
    address = _SECRETS.sub("", url[2])
    name = f"{url[1]}://{address}"
    if url[1].lower() not in ("http", "https"):
        raise UserError(f"{name}: only http and https addresses are read. Download the file and give its path.")
    return name, _download(name, url[0])


def _read_file(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            limits.check_size(str(path), path.expanduser().stat().st_size, "bytes")
            data = file.read(limits.LIMITS["bytes"] + 1)  # a pipe has no size to check beforehand
    except UserError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise UserError(f"Cannot read {path}: {reason}. Give the path of a data file.") from error
    limits.check_size(str(path), len(data), "bytes")
    return data


def _download(name: str, url: str) -> bytes:
    import requests
    from urllib3 import exceptions

    deadline = time.monotonic() + limits.DOWNLOAD_SECONDS
    body = bytearray()
    try:
        with requests.get(url, stream=True, timeout=limits.SILENCE_SECONDS) as response:
            if response.status_code != HTTPStatus.OK:
                raise _failed(name, f"the server answered HTTP {response.status_code}")
            limits.check_size(name, response.raw.length_remaining or 0, "bytes")
            # read1 returns whatever has arrived, so a server that drips cannot outlast the deadline.
            while chunk := response.raw.read1(1 << 20, decode_content=True):
                body += chunk
                limits.check_size(name, len(body), "bytes")
                if time.monotonic() > deadline:
                    raise _failed(name, f"it timed out after {limits.DOWNLOAD_SECONDS:g} seconds")
            return bytes(body)
    except UserError:
        raise
    except (requests.Timeout, exceptions.TimeoutError):
        reason = f"it timed out after {limits.SILENCE_SECONDS:g} seconds of silence"
    except (exceptions.ProtocolError, exceptions.DecodeError):
        reason = "the transfer was cut short"
    except (OSError, ValueError, exceptions.HTTPError) as error:
        reason = f"the connection failed ({type(error).__name__})"
    # Raised out here because the libraries' own messages quote the URL, credentials included.
    raise _failed(name, reason)


def _failed(name: str, reason: str) -> UserError:
    return UserError(
        f"Could not download {name}: {reason}. Check the address and try again, "
        "or save the file with a browser and give its path."
    )
