from reviews.notices.sending import forget_ended_notices, send_reminders
from reviews.tasks.schedule import periodic


@periodic(seconds=15, queue="jobs")
def send_notices() -> None:
    send_reminders()


@periodic(seconds=900, queue="jobs")
def forget_notices() -> None:
    forget_ended_notices()
