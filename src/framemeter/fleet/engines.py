"""Runs SQL over the Parquet files in a temporary directory, on DuckDB or Spark."""

import glob
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from framemeter.exporters.batch import get_worker_limit

# Above this limit, DuckDB spills to the temporary directory.
_DUCKDB_MEMORY_LIMIT = "1GB"
_LOOPBACK_ADDRESS = "127.0.0.1"
_SPARK_LOG_CONFIG = """\
rootLogger.level = error
rootLogger.appenderRef.stderr.ref = stderr
logger.shell.name = org.apache.spark.api.python.PythonGatewayServer
logger.shell.level = error
appender.stderr.type = Console
appender.stderr.name = stderr
appender.stderr.target = SYSTEM_ERR
"""


@dataclass(frozen=True)
class SqlEngine:
    """`{materialize_statement} NAME AS QUERY` stores a query's result as a temporary table."""

    run_query: Callable[[str], list[dict[str, Any]]]
    materialize_statement: str


class EngineError(RuntimeError):
    """A SQL engine failed to start, or failed to run a query."""


@contextmanager
def open_duckdb(directory: Path, table_names: Sequence[str]) -> Iterator[SqlEngine]:
    import duckdb

    settings: dict[str, Any] = {
        "memory_limit": _DUCKDB_MEMORY_LIMIT,
        "threads": get_worker_limit(),
        "temp_directory": str(directory / "spill"),
        # The queries put each join's small side on the right. With sampled size estimates,
        # DuckDB sometimes swaps the sides and builds a hash table of all the frames.
        "disabled_optimizers": "join_order,build_side_probe_side",
        "autoinstall_known_extensions": False,
        "enable_external_file_cache": False,
    }

    def run_query(sql: str) -> list[dict[str, Any]]:
        # On the main thread, DuckDB would turn Ctrl+C into a RuntimeError, and might not stop.
        with ThreadPoolExecutor(1) as executor:
            future = executor.submit(connection.execute, sql)
            try:
                while not future.done():
                    wait([future], 0.1)  # on some platforms, a signal cannot interrupt a wait
            except KeyboardInterrupt, SystemExit:
                connection.interrupt()
                raise
        names = [column[0] for column in future.result().description]
        return [dict(zip(names, row, strict=True)) for row in connection.fetchall()]

    try:
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            for name in table_names:
                path = glob.escape(str(directory / f"{name}.parquet"))
                connection.read_parquet(path, hive_partitioning=False).create_view(name)
            yield SqlEngine(run_query, "CREATE TEMP TABLE")
    except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
        raise EngineError(f"DuckDB failed: {str(error).partition('\n')[0]}") from None


@contextmanager
def open_spark(directory: Path, table_names: Sequence[str]) -> Iterator[SqlEngine]:
    """Start a local session that listens only on loopback and has no web UI."""
    from py4j.protocol import Py4JError  # type: ignore[import-untyped]
    from pyspark.errors import PySparkException, PySparkRuntimeError
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = os.environ["SPARK_LOCAL_HOSTNAME"] = _LOOPBACK_ADDRESS
    settings: dict[str, Any] = {
        "spark.master": f"local[{get_worker_limit()}]",
        "spark.driver.bindAddress": _LOOPBACK_ADDRESS,
        "spark.driver.host": _LOOPBACK_ADDRESS,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.driver.extraJavaOptions": "-Dlog4j2.configurationFile=log4j2.properties",
        "spark.local.dir": str(directory),
        "spark.sql.warehouse.dir": str(directory / "warehouse"),
        "spark.sql.shuffle.partitions": 2 * get_worker_limit(),
    }
    (directory / "log4j2.properties").write_text(_SPARK_LOG_CONFIG, "ascii")
    try:
        # chdir lets Spark use relative paths. The warning is about pandas, which is unused here.
        with chdir(directory), warnings.catch_warnings(action="ignore", category=FutureWarning):
            session = SparkSession.builder.appName("framemeter").config(map=settings).getOrCreate()
    except PySparkRuntimeError as error:
        raise EngineError(
            f"Spark did not start. It needs Java 17 or later, on PATH or at JAVA_HOME. {error}"
        ) from None
    try:
        with session:
            for name in table_names:
                session.read.parquet(f"{name}.parquet").createOrReplaceTempView(name)
            yield SqlEngine(
                lambda sql: [row.asDict() for row in session.sql(sql).collect()], "CACHE TABLE"
            )
    except (Py4JError, PySparkException) as error:
        raise EngineError(f"Spark failed: {' '.join(str(error).splitlines()[:2])}") from None
