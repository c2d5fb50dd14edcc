"""Reading the STOPFIRST_* settings, and the data folder that they name."""

import os
import re
import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from gate.errors import InvalidInput

# Every setting that any part reads, without its prefix. A system check warns of others.
NAMES = """
    HOME DATABASE_URL DATABASE_POOL_SIZE REDIS_URL WEB_PROCESSES SECRET_KEY
    PUBLIC_URL ALLOWED_HOSTS PROXY_COUNT HSTS_SECONDS METRICS_TOKEN LOG_FORMAT LOG_LEVEL
    OIDC_ISSUER OIDC_CLIENT_ID OIDC_CLIENT_SECRET OIDC_NAME OIDC_SCOPES OIDC_GROUPS_CLAIM
    OIDC_ADMIN_GROUPS OIDC_OPERATOR_GROUPS OIDC_ANALYST_GROUPS
    SIGNING_KEY_FILE TRUSTED_KEYS CHECKPOINT_FOLDER PRIVATE_ADDRESSES SMTP_URL MAIL_FROM
    MODEL_DIR MODEL_CACHE LLM_API_KEY LLM_CA_FILE LLM_PROXY JUDGE_PLUGINS REDIS_CA_FILE URL API_KEY
""".split()  # noqa: SIM905
# What Celery, libpq and gunicorn would otherwise read.
_OTHERS = re.compile(r"CELERY_\w+|PG[A-Z_]+|SCRIPT_NAME|WEB_CONCURRENCY|FORWARDED_ALLOW_IPS")


def setting(name: str, default: str = "") -> str:
    return os.environ.get(f"STOPFIRST_{name}", "").strip() or default


def listed(name: str) -> list[str]:
    return [item.strip() for item in setting(name).split(",") if item.strip()]


def number(name: str, default: int, *, least: int = 1) -> int:
    typed = setting(name, str(default))
    if not re.fullmatch(r"[0-9]{1,9}", typed) or int(typed) < least:
        raise InvalidInput(f"STOPFIRST_{name}", f"must be a whole number, from {least}")
    return int(typed)


def choice(name: str, default: str, *others: str) -> str:
    typed = setting(name, default).lower()
    if typed not in (default, *others):
        raise InvalidInput(f"STOPFIRST_{name}", f"must be one of {', '.join(sorted({default, *others}))}")
    return typed


def public_address() -> tuple[str, str]:
    """The origin that people open, and the path under it, which is empty or starts with a slash."""
    typed = setting("PUBLIC_URL").rstrip("/")
    found = re.fullmatch(
        r"(https?://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?)((?:/[\w~-][\w.~-]*)*)",
        typed,
        re.I | re.A,
    )
    if typed and not found:
        raise InvalidInput(
            "STOPFIRST_PUBLIC_URL", "must look like https://gate.example.com or https://example.com/stopfirst"
        )
    return (found[1].lower(), found[2]) if found else ("", "")


def ignore_foreign_settings() -> None:
    """Drop the Django, Celery and PostgreSQL variables that belong to another application in this shell."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "stopfirst_site.settings"
    for name in [name for name in os.environ if _OTHERS.fullmatch(name)]:
        del os.environ[name]


def package_folder(name: str) -> Path:
    """Found without importing the package."""
    spec = find_spec(name)
    if not spec or not spec.origin:
        raise ModuleNotFoundError(name)
    return Path(spec.origin).parent


def home_folder() -> Path:
    home = Path(setting("HOME", "~/.stopfirst")).expanduser().absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput("STOPFIRST_HOME", f"{home} can't be used as a folder: {error.strerror}") from None
    return home


def secret_key(home: Path) -> str:
    """Generated on first run. Linking it into place lets only one of several starting processes win."""
    if given := setting("SECRET_KEY"):
        return given
    path = home / "secret_key"
    if not path.exists():
        draft = home / f"secret_key.{os.getpid()}"
        try:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            os.link(draft, path)
        except FileExistsError:
            pass
        except OSError as error:
            raise InvalidInput("STOPFIRST_HOME", f"{home} can't be written: {error.strerror}") from None
        finally:
            draft.unlink(missing_ok=True)
    return path.read_text().strip()


def embedded_database(home: Path) -> dict[str, Any]:
    # Without recursive triggers, INSERT OR REPLACE would get round the append-only guards.
    pragmas = ("journal_mode=WAL", "synchronous=FULL", "recursive_triggers=ON", "secure_delete=ON")
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "stopfirst.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": ";".join(f"PRAGMA {pragma}" for pragma in pragmas),
        },
        "TEST": {"NAME": home / "test.sqlite3"},
    }


def _postgresql(url: str) -> dict[str, Any]:
    problem = InvalidInput(
        "STOPFIRST_DATABASE_URL", "must look like postgresql://USER:PASSWORD@HOST:PORT/NAME"
    )
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise problem from None
    if parts.scheme not in ("postgres", "postgresql") or not parts.path.strip("/"):
        raise problem
    # The pool's own retries back off for minutes. Giving up early lets the next request try afresh.
    pool = {"min_size": 1, "max_size": number("DATABASE_POOL_SIZE", 10, least=2), "reconnect_timeout": 0.5}
    # A server that vanishes without closing its connections is noticed within seconds.
    timeouts = {
        "connect_timeout": 2,
        "tcp_user_timeout": 5000,
        "keepalives_idle": 5,
        "keepalives_interval": 1,
    }
    return {
        "ENGINE": "stopfirst_site.postgresql",
        "NAME": unquote(parts.path.strip("/")),
        "USER": unquote(parts.username or ""),
        "PASSWORD": unquote(parts.password or ""),
        "HOST": unquote(parts.hostname or ""),
        "PORT": port or "",
        "OPTIONS": {**timeouts, **dict(parse_qsl(parts.query)), "pool": pool},
    }


def database(home: Path) -> dict[str, Any]:
    url = setting("DATABASE_URL")
    return _postgresql(url) if url else embedded_database(home)
