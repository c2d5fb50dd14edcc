from reviews.lifecycle.settle_copies import settle_waiting_copies
from reviews.tasks.schedule import periodic


@periodic(seconds=1, queue="jobs")
def settle_copies() -> None:
    settle_waiting_copies()
