"""The Celery app. Import it only once Django is set up."""

from importlib import import_module
from pkgutil import iter_modules
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from django.conf import settings

from reviews import tasks
from reviews.tasks.schedule import BEAT_SCHEDULE
from stopfirst_site.schedulers import EmbeddedScheduler, RedisScheduler

for _module in iter_modules(tasks.__path__):
    import_module(f"{tasks.__name__}.{_module.name}")


def broker_url(url: str, ca_file: str) -> str:
    """Left to itself, Celery accepts any certificate. Options that the address states are kept."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url or "memory://localhost/"
    checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    if ca_file:
        checks["ssl_ca_certs"] = ca_file
    return parts._replace(query=urlencode(checks | dict(parse_qsl(parts.query)))).geturl()


# Celery's Django fix-up runs system checks and closes the pool around tasks, which threads can't share.
app = Celery("stopfirst", fixups=[])
app.conf.update(
    broker_url=broker_url(settings.REDIS_URL, settings.REDIS_CA_FILE),
    broker_transport_options={
        "global_keyprefix": "stopfirst:",
        "socket_timeout": 5,
        "socket_connect_timeout": 5,
    }
    if settings.REDIS_URL
    else {"polling_interval": 0.2},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_schedule=BEAT_SCHEDULE,
    beat_scheduler=RedisScheduler if settings.REDIS_URL else EmbeddedScheduler,
    beat_max_loop_interval=1,
    worker_prefetch_multiplier=1,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)
app.set_default()
