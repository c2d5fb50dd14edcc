from reviews.imports.worker import forget_old_uploads, work_on_uploads
from reviews.tasks.schedule import periodic


@periodic(seconds=1, queue="jobs")
def import_uploads() -> None:
    work_on_uploads()


@periodic(seconds=600, queue="jobs")
def forget_uploads() -> None:
    forget_old_uploads()
