"""Django's settings. Everything that a deployment may change comes from a STOPFIRST_* variable."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.http.request import split_domain_port

from stopfirst_site import environment
from stopfirst_site.delivery_settings import *  # noqa: F403

HOME = environment.home_folder()
REDIS_URL = environment.setting("REDIS_URL")
REDIS_CA_FILE = environment.setting("REDIS_CA_FILE")
# Each process loads its own copy of the models, so memory limits this as much as cores do.
WEB_PROCESSES = environment.number("WEB_PROCESSES", min(os.cpu_count() or 1, 4))
METRICS_TOKEN = environment.setting("METRICS_TOKEN")
# The `judge.kind` plug-ins that an admin may name from the browser.
JUDGE_PLUGINS = environment.listed("JUDGE_PLUGINS")

# The wheel keeps templates and static files inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DEBUG = False
SECRET_KEY = environment.secret_key(HOME)
PUBLIC_ORIGIN, SUB_PATH = environment.public_address()
FORCE_SCRIPT_NAME = SUB_PATH or None
NAMED_HOSTS = environment.listed("ALLOWED_HOSTS")
if PUBLIC_ORIGIN:
    NAMED_HOSTS.append(split_domain_port(PUBLIC_ORIGIN.partition("://")[2])[0])
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *NAMED_HOSTS]
DATABASES = {"default": environment.database(HOME)}
ROOT_URLCONF = "stopfirst_site.urls"
WSGI_APPLICATION = "stopfirst_site.wsgi.application"

# HTTPS is required unless the public address says otherwise. Loopback is exempt: see reviews.web.transport.
SERVES_PLAIN_HTTP = PUBLIC_ORIGIN.startswith("http://")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = not SERVES_PLAIN_HTTP
# Probes go straight to each machine.
SECURE_REDIRECT_EXEMPT = [rf"^{re.escape(f'{SUB_PATH}/'.lstrip('/'))}(healthz|readyz|metrics)$"]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
# HSTS binds the whole host, and under a sub-path the host is another site's.
SECURE_HSTS_SECONDS = environment.number("HSTS_SECONDS", 0 if SUB_PATH else 365 * 24 * 3600, least=0)
SILENCED_SYSTEM_CHECKS = ["security.W004"] if SUB_PATH else []
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CSRF_TRUSTED_ORIGINS = [PUBLIC_ORIGIN] if PUBLIC_ORIGIN else []
PROXY_COUNT = environment.number("PROXY_COUNT", int(PUBLIC_ORIGIN.startswith("https://")), least=0)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",  # installed, so that its API docs are served from here and not from a CDN
    "template_partials",
    "reviews",
    "stopfirst_site",
]
MIDDLEWARE = [
    "reviews.web.transport.plain_on_loopback",
    "django.middleware.security.SecurityMiddleware",
    "reviews.web.transport.real_scheme",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reviews.web.middleware.measure_replies",
    "reviews.web.admission.admit_in_turn",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviews.web.middleware.page_environment",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "reviews.web.tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviews.web.frame.frame",
            ],
        },
    }
]

STATIC_URL = f"{SUB_PATH}/static/"
STATICFILES_DIRS = [_ASSETS / "static", ("plotly", environment.package_folder("plotly") / "package_data")]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "reviews.Person"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
# Browsers share cookies between ports, so Django's usual names would clash with the guarded system's.
SESSION_COOKIE_NAME = "stopfirst_session"
CSRF_COOKIE_NAME = "stopfirst_csrf"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = SUB_PATH or "/"
CSRF_FAILURE_VIEW = "reviews.web.errors.csrf_failure"
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
# Form encoding can triple the 2 MB that a request may have.
DATA_UPLOAD_MAX_MEMORY_SIZE = 7 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000

OIDC: dict[str, Any] = {
    "issuer": environment.setting("OIDC_ISSUER").rstrip("/"),
    "client_id": environment.setting("OIDC_CLIENT_ID"),
    "name": environment.setting("OIDC_NAME", "single sign-on"),
    "groups_claim": environment.setting("OIDC_GROUPS_CLAIM", "groups"),
    "groups": {
        "admin": environment.listed("OIDC_ADMIN_GROUPS"),
        "operator": environment.listed("OIDC_OPERATOR_GROUPS"),
        "analyst": environment.listed("OIDC_ANALYST_GROUPS"),
    },
}
USES_OIDC = bool(OIDC["issuer"] and OIDC["client_id"] and find_spec("allauth"))
if USES_OIDC:
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
    SOCIALACCOUNT_ADAPTER = "reviews.web.oidc.Adapter"
    _PROVIDER = {
        "provider_id": "oidc",
        "name": OIDC["name"],
        "client_id": OIDC["client_id"],
        "secret": environment.setting("OIDC_CLIENT_SECRET"),
        "settings": {
            "server_url": OIDC["issuer"],
            "oauth_pkce_enabled": True,
            "scope": ["openid", "profile", "email", *environment.listed("OIDC_SCOPES")],
        },
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_PROVIDER]}}

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

_ON_TERMINAL = bool(sys.stderr and sys.stderr.isatty())
_LOG_LEVEL = environment.choice("LOG_LEVEL", "warning", "info", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "stopfirst_site.logs.JsonFormatter"},
        "text": {"()": "stopfirst_site.logs.TextFormatter"},
    },
    "filters": {"crashes_only": {"()": "stopfirst_site.logs.CrashesOnly"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": environment.choice("LOG_FORMAT", "text" if _ON_TERMINAL else "json", "json", "text"),
            "level": _LOG_LEVEL,
        }
    },
    # Other libraries stay at WARNING, because their INFO lines hold addresses and arguments.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["crashes_only"]},
        "psycopg.pool": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        **{ours: {"level": _LOG_LEVEL} for ours in ("gate", "reviews", "stopfirst_site")},
    },
}
