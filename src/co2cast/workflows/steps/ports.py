"""Checking an address before a server is started on it."""

import socket

from co2cast.errors import UserError


def free_port(host: str, port: int) -> int:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another port= or host=.") from None
    return port
