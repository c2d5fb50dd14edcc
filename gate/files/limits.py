"""How much of a file the reader takes."""

from gate.errors import InvalidInput

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 500 * MEGABYTE
MAX_ROWS = 1_000_000
MAX_LINE_CHARS = 16 * MEGABYTE
MAX_COLUMNS = 2_000
HEADER_SEARCH_ROWS = 30

# A workbook is a zip archive. Ordinary ones unpack to 5 to 20 times their size.
MAX_UNPACK_RATIO = 100
HARMLESS_UNPACKED_BYTES = 20 * MEGABYTE
# A workbook keeps its text in one table, which is held in memory.
MAX_WORKBOOK_MEMORY_BYTES = 100 * MEGABYTE


def too_many_rows(limit: int) -> InvalidInput:
    return InvalidInput("", f"has more than the limit of {limit:,} rows; split it")
