"""The Celery app. Import it only once Django is set up."""

from importlib import import_module
from pkgutil import iter_modules

from celery import Celery
from django.conf import settings

from reviews import tasks
from reviews.tasks.schedule import BEAT_SCHEDULE

for _module in iter_modules(tasks.__path__):
    import_module(f"{tasks.__name__}.{_module.name}")

# Celery's Django fix-up runs system checks and closes the pool around tasks, which threads can't share.
app = Celery("stopfirst", fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost/",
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
    # This scheduler keeps no file. A truncated one would kill the default scheduler.
    beat_scheduler="celery.beat:Scheduler",
    beat_max_loop_interval=1,
    worker_prefetch_multiplier=1,
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)
app.set_default()
