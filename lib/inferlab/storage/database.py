"""The connection to the gradebook's database, its transactions, and generic statements."""

import uuid
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    NullPool,
    Select,
    TableClause,
    bindparam,
    create_engine,
    event,
    select,
)
from sqlalchemy.exc import SQLAlchemyError

from inferlab.common.errors import UserError
from inferlab.coursedir.course import Course
from inferlab.storage.migration import migrate_gradebook

CACHE_KIB = 32_000  # an upper limit for each connection


@lru_cache(maxsize=8)
def _get_engine(db_url: str, root: Path) -> Engine:
    """Return a shared engine, which caches compiled statements and keeps no connection open.

    ``root`` is part of the cache key, since two courses can have the same relative ``db_url``.
    """
    if not db_url.startswith("sqlite"):
        return create_engine(db_url, poolclass=NullPool)
    # The formgrader may be writing too; wait for it.
    engine = create_engine(db_url, poolclass=NullPool, connect_args={"timeout": 120})
    # Grades are read a question at a time, and the default 2 MB does not hold a large class's pages.
    event.listen(engine, "connect", lambda driver, _: driver.execute(f"PRAGMA cache_size = -{CACHE_KIB}"))
    return engine


class Database:
    """A connection. Changes are committed at the end of the ``with`` block, or by ``commit``."""

    def __init__(self, course: Course) -> None:
        self.course, self._engine = course, _get_engine(course.db_url, course.root)
        try:
            self._connection = self._engine.connect()
            try:
                migrate_gradebook(self._connection, course)
            except BaseException:
                self._close()
                raise
        except SQLAlchemyError as error:
            raise self._convert_error(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self.commit()
        self._close()
        if isinstance(error, SQLAlchemyError):
            raise self._convert_error(error) from error

    def _close(self) -> None:
        self._connection.close()

    def _convert_error(self, error: SQLAlchemyError) -> UserError:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        remedy = "Run `nbgrader db upgrade`" if cause.startswith("no such") else "Close or restore it"
        return UserError(f"The gradebook {self._engine.url} cannot be used ({cause}). {remedy}.")

    @property
    def connection(self) -> Connection:
        """For the statements of other modules in ``storage``."""
        return self._connection

    def commit(self) -> None:
        self._connection.commit()

    def rollback(self) -> None:
        self._connection.rollback()

    # Statements on rows whose columns equal the given values

    def select_rows(self, table: TableClause, **key: object) -> Sequence[Any]:
        return self._connection.execute(select(table).where(*build_conditions(table, key))).all()

    def insert_rows(self, table: TableClause, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            self._connection.execute(table.insert(), rows)

    def update_rows(self, table: TableClause, key: Mapping[str, object], /, **values: object) -> None:
        self._connection.execute(table.update().where(*build_conditions(table, key)).values(values))

    def delete_rows(self, table: TableClause, **key: object) -> None:
        self._connection.execute(table.delete().where(*build_conditions(table, key)))

    def upsert_row(
        self,
        table: TableClause,
        key: Mapping[str, object],
        defaults: Mapping[str, object] | None = None,
        /,
        **values: object,
    ) -> str:
        """Set ``values`` in the row that matches ``key`` and return its id. A new row gets ``defaults``.

        No value of ``key`` may be None, which SQL's ``=`` never matches.
        """
        row_id = self._connection.scalar(_build_id_query(table, tuple(key)), key)
        if row_id is None:
            row = {"id": create_row_id(), **key, **(defaults or {}), **values}
            self.insert_rows(table, [row])
            return str(row["id"])
        if values:
            self.update_rows(table, key, **values)
        return str(row_id)


def build_conditions(table: TableClause, key: Mapping[str, object]) -> list[ColumnElement[bool]]:
    return [table.c[name] == value for name, value in key.items()]


@cache
def _build_id_query(table: TableClause, key_names: tuple[str, ...]) -> Select[Any]:
    """Cached, since building a statement takes longer than executing it."""
    return select(table.c.id).where(*(table.c[name] == bindparam(name) for name in key_names))


def create_row_id() -> str:
    return uuid.uuid4().hex
