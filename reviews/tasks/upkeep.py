from django.contrib.sessions.backends.db import SessionStore

from reviews.accounts.throttles import forget_ended_throttles
from reviews.db import write_transaction
from reviews.monitoring.judgments import fold_judgments
from reviews.tasks.schedule import periodic


@periodic(seconds=10, queue="jobs")
def count_judgments() -> None:
    fold_judgments()


@periodic(seconds=900, queue="jobs")
def forget_ended_sign_ins() -> None:
    forget_ended_throttles()
    with write_transaction():
        SessionStore.clear_expired()
