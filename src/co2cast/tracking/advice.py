"""Why a tracking store cannot be used, and what to do about it."""

import os
import shlex
import sys
from http import HTTPStatus
from http.client import responses
from pathlib import Path
from textwrap import shorten

import requests
from mlflow.exceptions import MlflowException, RestException

from co2cast.errors import UserError, causes, redacted, sqlite_code
from co2cast.tracking.database import OldSchema, UnknownSchema

CREDENTIALS = "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
PERMISSION = "Ask the server's administrator for permission to edit the experiment and the registered model."
CHECK_ADDRESS = "Check MLFLOW_TRACKING_URI, or unset it."
CERTIFICATE = "MLFLOW_TRACKING_SERVER_CERT_PATH"
REFUSALS = {
    401: f"it wants credentials, or does not accept those given (401). {CREDENTIALS}",
    # MLflow's server also gives a 403 to everyone who reaches it by a name that it was not told about.
    403: f"this account, or this host name, is not allowed (403). {PERMISSION} The host name must be among those of "
    "mlflow server --allowed-hosts. To choose another account, set MLFLOW_TRACKING_USERNAME and "
    "MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN.",
}
INSECURE = (
    f"the secure connection failed. If its certificate is not trusted, set {CERTIFICATE} to the PEM file of the "
    "authority that signed it. If it wants a client certificate, set MLFLOW_TRACKING_CLIENT_CERT_PATH. If it does "
    "not speak HTTPS, begin MLFLOW_TRACKING_URI with http://."
)
FILE_REMEDIES = {  # by SQLite's result code
    "FULL": "Free the disk.",
    "IOERR": "Free the disk.",
    "BUSY": "Close the program that holds it.",
    "LOCKED": "Close the program that holds it.",
    "READONLY": "Make it writable.",
    "CANTOPEN": "Make it writable.",
}
LONGEST_QUOTE = 300


def unusable(uri: str, advice: str) -> UserError:
    return UserError(redacted(f"Cannot use the tracking store {uri}: {advice}"))


def on_refusal(error: Exception) -> str | None:
    """For a server that turns this user away; None for any other error."""
    if isinstance(error, RestException) and "error_code" not in error.json:  # a gateway's answer, not MLflow's own
        return on_unknown_status(error)
    return REFUSALS.get(_status(error))


def on_unknown_status(error: Exception) -> str:
    """MLflow keeps only the text of a gateway's answer in JSON, and of a failed download."""
    answer = shorten(redacted(str(error)), LONGEST_QUOTE)
    return f"{answer}\nDoes it want credentials (401)? {CREDENTIALS} Is this account not allowed (403)? {PERMISSION}"


def on_server(error: Exception) -> str:
    refusal = on_refusal(error)
    if refusal:
        return refusal
    certificate = os.environ.get(CERTIFICATE)
    if certificate and not Path(certificate).exists():
        return f"there is no certificate at {CERTIFICATE}. Set it to a PEM file."
    for cause in causes(error):
        if isinstance(cause, requests.exceptions.SSLError):
            return INSECURE
        if isinstance(cause, OSError):  # as all the errors of requests are
            return f"it does not answer. {CHECK_ADDRESS}"
    status = _status(error)
    # MLflow gives the status 500 to any answer that it cannot read.
    named = "" if status == HTTPStatus.INTERNAL_SERVER_ERROR else f" ({status} {responses.get(status, 'Error')})"
    return f"its answer{named} is not that of a working MLflow. {CHECK_ADDRESS}"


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
    code = next(filter(None, map(sqlite_code, causes(error))), "")
    return f"{cause}. {FILE_REMEDIES.get(code, 'Restore it from a copy, or move it away to start afresh.')}"


def _status(error: Exception) -> int:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    if isinstance(error, MlflowException):
        return error.get_http_status_code()
    return HTTPStatus.INTERNAL_SERVER_ERROR
