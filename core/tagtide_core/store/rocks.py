"""The tables in RocksDB, one column family each."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

import rocksdict

from tagtide_core.errors import DataFolderError
from tagtide_core.store.base import Store, Table, Write
from tagtide_core.store.folder import TABLES, is_data_folder, make_folder, write_format

_MEBIBYTE = 1 << 20
_SCAN_CHUNK = 256


class RocksStore(Store):
    durable = True

    def __init__(self, folder: Path, create: bool) -> None:
        self._folder = folder
        with self._explained():
            exists = is_data_folder(folder)
            if not exists and not create:
                raise DataFolderError(f"{folder} is not a Tagtide data folder")
            make_folder(folder)
            make_folder(folder / TABLES)
            options = _options(create=not exists)
            families = dict.fromkeys(map(str, Table), options)
            self._db = rocksdict.Rdict(str(folder / TABLES), options, families)
            self._tables: dict[Table, Any] = {t: self._db.get_column_family(t) for t in Table}
            self._handles = {table: self._db.get_column_family_handle(table) for table in Table}
            if not exists:
                write_format(folder)

    def read(self, table: Table, keys: list[bytes]) -> list[bytes | None]:
        try:
            values: list[bytes | None] = self._tables[table].get(keys)
        except Exception as error:
            raise self._explain(error) from error
        return values

    def scan(self, table: Table, owner: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        return chain.from_iterable(self._chunks(table, owner))

    def _chunks(self, table: Table, owner: bytes) -> Iterator[list[tuple[bytes, bytes]]]:
        with self._explained():
            records, last = self._tables[table].items(from_key=owner), owner
            if owner:
                records = takewhile(lambda record: record[0].startswith(owner), records)
            while chunk := list(islice(records, _SCAN_CHUNK)):
                last = chunk[-1][0]
                yield chunk
            # `items` ends silently at a damaged block. A raw iterator tells that from the end.
            probe = self._tables[table].iter()
            probe.seek(last)
            if probe.valid():
                probe.next()
            probe.status()

    def write(self, writes: Iterable[Write]) -> None:
        batch, handles = rocksdict.WriteBatch(raw_mode=True), self._handles
        for table, key, value in writes:
            if value is None:
                batch.delete(key, handles[table])
            else:
                batch.put(key, value, handles[table])
        try:
            self._db.write(batch)
        except Exception as error:
            raise self._explain(error) from error

    def sync(self) -> None:
        with self._explained():
            self._db.flush_wal(sync=True)

    def compact(self) -> None:
        options = rocksdict.CompactOptions()
        options.set_bottommost_level_compaction(
            rocksdict.BottommostLevelCompaction.force_optimized()
        )
        with self._explained():
            # A write-ahead log is deleted only once every table has been flushed.
            for table in self._tables.values():
                table.flush()
            for table in self._tables.values():
                table.compact_range(None, None, options)

    def disk_bytes(self) -> int:
        total = 0
        for file in (self._folder / TABLES).iterdir():
            with suppress(FileNotFoundError):  # compacted away meanwhile
                total += file.stat().st_size
        return total

    def close(self) -> None:
        if not self._tables:
            return
        # The folder stays locked while any handle lives.
        tables, self._tables, self._handles = self._tables, {}, {}
        with self._explained():
            try:
                for table in tables.values():
                    table.close()
            finally:
                self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DataFolderError:
            raise
        except Exception as error:  # rocksdict raises nothing narrower
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> DataFolderError:
        cause = str(error)
        if "LOCK" in cause and "lock" in cause:
            return DataFolderError(f"the data folder {self._folder} is in use by another Tagtide")
        if "No space left" in cause or "Disk quota" in cause:
            return DataFolderError(f"the disk that holds {self._folder} is full; free some space")
        if cause.startswith(("Corruption", "Invalid argument")) or "No such file" in cause:
            return DataFolderError(
                f"the data folder {self._folder} is damaged ({cause}); restore a backup, or on"
                " Kafka delete the folder, and the worker rebuilds it from the facts topic"
            )
        return DataFolderError(f"cannot use the data folder {self._folder}: {cause}")


def _options(create: bool) -> rocksdict.Options:
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_block_cache(rocksdict.Cache(16 * _MEBIBYTE))
    # Most reads are for facts that are new, and a filter answers those without the disk.
    blocks.set_bloom_filter(10, False)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(create)
    options.create_missing_column_families(create)
    options.set_block_based_table_factory(blocks)
    options.set_memtable_whole_key_filtering(True)
    options.set_memtable_prefix_bloom_ratio(0.02)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_write_buffer_size(16 * _MEBIBYTE)
    options.set_max_total_wal_size(64 * _MEBIBYTE)
    # Backups copy the write-ahead log from under a running engine, so it must not be recycled.
    options.set_recycle_log_file_num(0)
    # A torn last write is a crash. The default would also pass over damage further back.
    options.set_wal_recovery_mode(rocksdict.DBRecoveryMode.tolerate_corrupted_tail_records())
    options.set_keep_log_file_num(2)
    options.set_max_log_file_size(_MEBIBYTE)
    return options
