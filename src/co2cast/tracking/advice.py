"""Why a tracking store cannot be used, and what to do about it."""

import os
import re
import shlex
import sys
from traceback import walk_tb

from mlflow.exceptions import MlflowException
from requests import Response

from co2cast.errors import UserError, redacted
from co2cast.tracking.database import OldSchema, UnknownSchema

CREDENTIALS = "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"
CHECK_ADDRESS = "Check MLFLOW_TRACKING_URI, or unset it."
REFUSALS = {
    401: f"it wants credentials, or does not accept those given (401). Set {CREDENTIALS}.",
    403: "this account is not allowed to do that (403). Ask the server's administrator for permission to edit the "
    f"experiment and the registered model, or choose another account with {CREDENTIALS}.",
}
# MLflow's server gives this 403 to everyone who reaches it by a name that it was not told about.
UNKNOWN_HOST = (
    "it does not accept this host name (403). Its administrator must add it to mlflow server --allowed-hosts."
)
TLS_FAILURES = {  # by what OpenSSL or requests says
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted: it is self-signed, has expired or names another "
    "host. Set MLFLOW_TRACKING_SERVER_CERT_PATH to the PEM file of the authority that signed it, or have it renewed.",
    "CA certificate bundle": "there is no certificate at MLFLOW_TRACKING_SERVER_CERT_PATH. Set it to a PEM file.",
    "WRONG_VERSION_NUMBER": "it does not speak HTTPS. Begin MLFLOW_TRACKING_URI with http://, or check its port.",
}
OTHER_TLS_FAILURE = (
    "the secure connection failed. If it wants a client certificate, set MLFLOW_TRACKING_CLIENT_CERT_PATH to a PEM "
    "file with yours and its key; MLFLOW_TRACKING_SERVER_CERT_PATH names the authority to trust."
)
FILE_REMEDIES = {  # by what SQLite says
    "disk is full": "Free the disk.",
    "disk I/O error": "Free the disk.",
    "is locked": "Close the program that holds it.",
    "readonly": "Make it writable.",
    "unable to open": "Make it writable.",
}


def unusable(uri: str, advice: str) -> UserError:
    return UserError(redacted(f"Cannot use the tracking store {uri}: {advice}"))


def on_refusal(error: Exception) -> str | None:
    """For a server that turns this user away; None for any other error."""
    if "Invalid Host header" in str(error):
        return UNKNOWN_HOST
    return REFUSALS.get(_status(error))


def on_server(error: Exception) -> str:
    if refusal := on_refusal(error):
        return refusal
    if (answer := _answer(error)) is not None:
        return f"its answer ({answer.status_code} {answer.reason}) is not that of a working MLflow. {CHECK_ADDRESS}"
    for words, advice in TLS_FAILURES.items():
        if words in str(error):
            return advice
    if "SSLError" in str(error) or "TLS certificate file" in str(error):
        return OTHER_TLS_FAILURE
    return f"it does not answer. {CHECK_ADDRESS}"


def on_database(error: Exception, uri: str, is_local: bool) -> str:
    python = shlex.quote(sys.executable)  # the mlflow on the PATH may be another version
    if isinstance(error, OldSchema):
        # The variable, since the address may hold a password.
        database = '"$MLFLOW_TRACKING_URI"' if os.environ.get("MLFLOW_TRACKING_URI") else shlex.quote(uri)
        return f"an older MLflow made it. Back it up, then upgrade it with: {python} -m mlflow db upgrade {database}"
    if isinstance(error, UnknownSchema):
        return (
            "a newer MLflow made it, unless it is another program's database. "
            f"Upgrade mlflow with: {python} -m pip install --upgrade mlflow"
        )
    cause = str(getattr(error, "orig", None) or error).splitlines()[0]
    if not is_local:
        return f"{cause}. {CHECK_ADDRESS}"
    remedies = (remedy for words, remedy in FILE_REMEDIES.items() if words in cause)
    return f"{cause}. {next(remedies, 'Restore it from a copy, or move it away to start afresh.')}"


def _status(error: Exception) -> int:
    if (answer := _answer(error)) is not None:
        return answer.status_code
    if quoted := re.search(r"(\d{3}) Client Error", str(error)):  # downloads fail in threads, and only the text is kept
        return int(quoted[1])
    return error.get_http_status_code() if isinstance(error, MlflowException) else 0


def _answer(error: Exception) -> Response | None:
    """The reply that MLflow was reading when it raised. Its exceptions lose the status of one in a gateway's JSON."""
    values = [value for frame, _ in walk_tb(error.__traceback__) for value in frame.f_locals.values()]
    return next((value for value in reversed(values) if isinstance(value, Response)), None)
