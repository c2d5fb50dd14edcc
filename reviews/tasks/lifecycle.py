from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.retry import retry_failed_judgments
from reviews.tasks.schedule import periodic, right_of_way


@periodic(seconds=1, queue="deadlines")
def sweep() -> None:
    with right_of_way():
        sweep_deadlines()


@periodic(seconds=2, queue="jobs")
def retry_judge() -> None:
    retry_failed_judgments()
