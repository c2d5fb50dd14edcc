from reviews.tasks.schedule import periodic
from reviews.webhooks.courier import Courier
from reviews.webhooks.deliveries import forget_old_deliveries

_courier = Courier()


@periodic(seconds=1, queue="deliveries")
def deliver_webhooks() -> None:
    # Short, so that sealing gets its turn on this queue even when two beats double the ticks.
    _courier.work(seconds=0.4)


@periodic(seconds=300, queue="jobs")
def forget_deliveries() -> None:
    forget_old_deliveries()
