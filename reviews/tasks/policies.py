from reviews.policies.replay_jobs import forget_old_replays, work_on_replays
from reviews.policies.rollout import work_on_rollout
from reviews.tasks.schedule import periodic


@periodic(seconds=1, queue="jobs")
def run_replays() -> None:
    work_on_replays()


@periodic(seconds=2, queue="jobs")
def advance_rollout() -> None:
    work_on_rollout()


@periodic(seconds=3600, queue="jobs")
def forget_replays() -> None:
    forget_old_replays()
