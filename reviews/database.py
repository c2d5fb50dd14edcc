"""The earlier home of `reviews.db`."""

from reviews.db import DATABASE_DOWN, release_connection, write_transaction
from reviews.db import lock_available_rows as lock_free_rows

__all__ = ["DATABASE_DOWN", "lock_free_rows", "release_connection", "write_transaction"]
