"""Settings for what leaves the database: signed checkpoints, webhooks and mail."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from gate.errors import InvalidInput
from stopfirst_site import environment

__all__ = [
    "CHECKPOINT_FOLDER",
    "DEFAULT_FROM_EMAIL",
    "EMAIL_HOST",
    "EMAIL_HOST_PASSWORD",
    "EMAIL_HOST_USER",
    "EMAIL_PORT",
    "EMAIL_TIMEOUT",
    "EMAIL_USE_SSL",
    "EMAIL_USE_TLS",
    "PRIVATE_ADDRESSES",
    "SIGNING_KEY_FILE",
    "SITE_URL",
    "TRUSTED_KEYS",
]

_SMTP_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


def _path(name: str, in_home: str) -> Path:
    return Path(environment.setting(name) or environment.home_folder() / in_home).expanduser().absolute()


def _mail_server(url: str) -> tuple[str, str, int, str, str]:
    """Scheme, host, port, user and password. With no host, no mail is sent."""
    if not url:
        return "", "", 0, "", ""
    problem = InvalidInput(
        "STOPFIRST_SMTP_URL",
        "must look like smtp://USER:PASSWORD@HOST:PORT, or use smtps:// or smtp+plain://",
    )
    try:
        parts = urlsplit(url)
        port = parts.port or _SMTP_PORTS[parts.scheme]
    except (ValueError, KeyError):
        raise problem from None
    if parts.scheme not in _SMTP_PORTS or not parts.hostname:
        raise problem
    return parts.scheme, parts.hostname, port, unquote(parts.username or ""), unquote(parts.password or "")


SIGNING_KEY_FILE = _path("SIGNING_KEY_FILE", "signing_key.pem")
TRUSTED_KEYS = environment.listed("TRUSTED_KEYS")
CHECKPOINT_FOLDER = _path("CHECKPOINT_FOLDER", "checkpoints")

PRIVATE_ADDRESSES = environment.listed("PRIVATE_ADDRESSES")
SITE_URL = "".join(environment.public_address())

_scheme, EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail_server(
    environment.setting("SMTP_URL")
)
EMAIL_USE_TLS = _scheme == "smtp"
EMAIL_USE_SSL = _scheme == "smtps"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.setting("MAIL_FROM", "stopfirst@localhost")
