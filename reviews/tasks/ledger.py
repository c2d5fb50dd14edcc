from reviews.compliance.retention import apply_retention
from reviews.compliance.verifications import verify_daily
from reviews.ledger.seal import seal_pending
from reviews.tasks.schedule import periodic


@periodic(seconds=5, queue="deliveries")
def seal_ledger() -> None:
    seal_pending(seconds=2)


@periodic(seconds=3, queue="jobs")
def verify_ledger() -> None:
    verify_daily(seconds=1)


@periodic(seconds=15, queue="jobs")
def erase_past_retention() -> None:
    apply_retention(seconds=2)
