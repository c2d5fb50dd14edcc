"""Users' files: one streaming reader for JSON, JSONL, CSV, TSV and xlsx, and a spreadsheet-safe writer."""

from gate.files.columns import Columns
from gate.files.csv_writer import csv_lines
from gate.files.passages import evidence_columns, read_passages
from gate.files.policy_file import read_policy_file
from gate.files.records import Record, RowError
from gate.files.requests import RequestRow, read_requests
from gate.files.user_file import UserFile

__all__ = [
    "Columns",
    "Record",
    "RequestRow",
    "RowError",
    "UserFile",
    "csv_lines",
    "evidence_columns",
    "read_passages",
    "read_policy_file",
    "read_requests",
]
