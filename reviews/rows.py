"""The earlier home of `reviews.db.rows`."""

from reviews.db.rows import find_row, insert_rows, update_rows

__all__ = ["find_row", "insert_rows", "update_rows"]
