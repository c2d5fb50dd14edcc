"""Raw lookups, inserts and updates for the paths that every case or page takes. Use the ORM elsewhere.

The ORM takes longer to compose such a statement than the database takes to run it, so these compose each
one once. Each makes its whole operation over a fifth faster, which `benchmarks.raw_sql` checks.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

_M = TypeVar("_M", bound=models.Model)
_AS_THEY_ARE = (str, int, float, bool, type(None))
_SQLITE_VARIABLES = 999

_lookups: dict[tuple[object, ...], tuple[str, dict[int, Any]]] = {}


def _build(model: type[_M], values: list[Any]) -> _M | None:
    """Takes the model's columns off the front of `values`. None where an outer join found nothing."""
    fields = model._meta.concrete_fields
    own, values[:] = values[: len(fields)], values[len(fields) :]
    row = model.from_db(DEFAULT_DB_ALIAS, [field.attname for field in fields], own)
    return None if row.pk is None else row


def find_row(model: type[_M], *related: str, **equal: str | int) -> _M | None:
    """Like `select_related(*related).filter(**equal).first()`, for unique text or integer columns."""
    database = connections[DEFAULT_DB_ALIAS]
    shape = (database.vendor, model, related, *sorted(equal))
    if shape not in _lookups:
        rows = model._base_manager.filter(**equal)
        compiler = (rows.select_related(*related) if related else rows).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, _ = compiler.as_sql()
        _lookups[shape] = sql, compiler.get_converters([column for column, _, _ in compiler.select])
    sql, converters = _lookups[shape]
    with database.cursor() as cursor:
        cursor.execute(sql, [equal[name] for name in sorted(equal)])
        values = list(cursor.fetchone() or ())
    if not values:
        return None
    for position, (steps, column) in converters.items():
        for convert in steps:
            values[position] = convert(values[position], column, database)
    found = _build(model, values)
    fields: Sequence[Any] = model._meta.concrete_fields
    for field in fields:
        if field.name in related:
            field.set_cached_value(found, _build(field.related_model, values))
    return found


@cache
def _insertion(model: type[models.Model]) -> tuple[Sequence[Any], str, str]:
    """The fields to fill, the table with their columns, and the statement for one row."""
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    target = f'"{model._meta.db_table}" ({columns})'
    return fields, target, f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})"


def _stored_value(value: Any, field: Any, database: Any) -> Any:
    return value if isinstance(value, _AS_THEY_ARE) else field.get_db_prep_save(value, database)


def _stored_values(row: models.Model, fields: Sequence[Any], database: Any) -> list[Any]:
    values = []
    for field in fields:
        value = getattr(row, field.attname)
        if value is None and field.is_relation and (parent := field.get_cached_value(row, None)):
            value = parent.pk  # it was saved after this row was made
        values.append(_stored_value(value, field, database))
    return values


def _insert_all(model: type[models.Model], values: Sequence[list[Any]], database: Any) -> None:
    fields, target, sql = _insertion(model)
    with database.cursor() as cursor:
        if database.vendor == "sqlite" or len(values) == 1:
            # Not executemany, which gives up the GIL at every row while this thread holds the write lock.
            step, another = _SQLITE_VARIABLES // len(fields), "," + sql.rpartition("VALUES")[2]
            for some in (values[start : start + step] for start in range(0, len(values), step)):
                cursor.execute(sql + another * (len(some) - 1), [value for each in some for value in each])
        else:
            with database.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for each in values:
                    copy.write_row(each)


def insert_rows(rows: Iterable[models.Model]) -> None:
    """Like `bulk_create`, for rows of one model. Only a single row is given its new id."""
    if not (rows := list(rows)):
        return
    database, (fields, _, sql) = connections[DEFAULT_DB_ALIAS], _insertion(type(rows[0]))
    values = [_stored_values(row, fields, database) for row in rows]
    if len(values) > 1:
        _insert_all(type(rows[0]), values, database)
        return
    with database.cursor() as cursor:
        is_sqlite, row = database.vendor == "sqlite", rows[0]
        cursor.execute(sql if is_sqlite else f'{sql} RETURNING "{row._meta.pk.column}"', values[0])
        if row._meta.auto_field:
            row.pk = cursor.lastrowid if is_sqlite else cursor.fetchone()[0]


def insert_values(model: type[models.Model], rows: Iterable[Mapping[str, Any]]) -> None:
    """For rows that nobody reads back, so need no instances. Each gives every column, by attribute name."""
    database, fields = connections[DEFAULT_DB_ALIAS], _insertion(model)[0]
    if values := [[_stored_value(row[f.attname], f, database) for f in fields] for row in rows]:
        _insert_all(model, values, database)


def update_rows(rows: Sequence[tuple[models.Model, int]], names: Collection[str], *, guard: str) -> int:
    """Store the named columns of each row whose `guard` still has the number given. Returns how many."""
    database, meta = connections[DEFAULT_DB_ALIAS], rows[0][0]._meta
    fields = [field for field in meta.concrete_fields if field.attname in names]
    values = [[*_stored_values(row, fields, database), row.pk, expected] for row, expected in rows]
    with database.cursor() as cursor:
        if database.vendor == "sqlite" or len(rows) == 1:
            changes = ", ".join(f'"{field.column}" = %s' for field in fields)
            cursor.executemany(f"UPDATE {meta.db_table} SET {changes} WHERE id = %s AND {guard} = %s", values)
        else:
            # One statement, since planning each of thousands costs PostgreSQL more than running it.
            # A cast with a length would cut a long text short, where the column refuses it.
            types = [str(field.db_type(database)).partition("(")[0] for field in fields]
            changes = ", ".join(f'"{f.column}" = (v ->> {n})::{types[n]}' for n, f in enumerate(fields))
            cursor.execute(
                f"UPDATE {meta.db_table} SET {changes} FROM jsonb_array_elements(%s) AS v "
                f"WHERE id = ANY(%s) AND id = (v ->> -2)::bigint AND {guard} = (v ->> -1)::bigint",
                [json.dumps(values, default=str), [row.pk for row, _ in rows]],
            )
        return int(cursor.rowcount)
