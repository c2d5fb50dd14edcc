import io

import openpyxl
import pytest

from gate.files import RowError, UserFile, read_requests


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(notes):
    """Read content as requests. A good row comes back as a dict, and a bad one as its message."""

    def read(content, *, permit=False, piped=False, **options):
        data = content.encode() if isinstance(content, str) else content
        with UserFile((Pipe if piped else io.BytesIO)(data), note=notes.append, **options) as file:
            rows = read_requests(file, permit=permit)
            return [str(row) if isinstance(row, RowError) else row.request.to_dict() for row in rows]

    return read


@pytest.fixture
def workbook():
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        saved = io.BytesIO()
        book.save(saved)
        return saved.getvalue()

    return workbook
