from reviews.queue.claims import return_abandoned_cases
from reviews.tasks.schedule import periodic


@periodic(seconds=10, queue="jobs")
def return_abandoned() -> None:
    return_abandoned_cases()
