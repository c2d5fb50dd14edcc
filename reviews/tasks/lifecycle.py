from reviews import clock
from reviews.lifecycle.expire import overdue_cases, sweep_deadlines
from reviews.lifecycle.retry import retry_failed_judgments
from reviews.tasks.schedule import pausing_other_queues, periodic


def _a_deadline_has_passed() -> bool:
    return overdue_cases(clock.now()).exists()


@periodic(seconds=1, queue="deadlines", urgent_when=_a_deadline_has_passed)
def sweep() -> None:
    with pausing_other_queues():
        sweep_deadlines()


@periodic(seconds=2, queue="jobs")
def retry_judge() -> None:
    retry_failed_judgments()
