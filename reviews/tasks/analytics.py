from reviews.analytics.packing import pack_for
from reviews.tasks.schedule import periodic


@periodic(seconds=5, queue="jobs")
def pack_busy_traffic() -> None:
    pack_for(2, at_least=250)


@periodic(seconds=120, queue="jobs")
def pack_quiet_traffic() -> None:
    pack_for(2)
