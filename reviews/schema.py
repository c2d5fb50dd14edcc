"""The earlier home of `reviews.db.schema`."""

from reviews.db.schema import (
    drop_triggers,
    foreign_tables,
    install_search_index,
    install_triggers,
    missing_triggers,
)

__all__ = ["drop_triggers", "foreign_tables", "install_search_index", "install_triggers", "missing_triggers"]
