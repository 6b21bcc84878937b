"""How long a dump takes to load, and whether its size slows a later run or a search: python benchmarks/schemas.py

With --dsn, psql loads the same dumps into a real PostgreSQL, in a transaction that is rolled back.
"""

import argparse
import subprocess
import time
from collections.abc import Callable

from lesson_engine import explore_script, run_script
from lesson_engine.dialects import DIALECTS, Dialect

TABLE = """
CREATE TABLE public.t{n} (
    id bigint NOT NULL,
    parent_id bigint,
    name character varying(255) DEFAULT ''::character varying NOT NULL,
    amount numeric(12,2) DEFAULT 0 NOT NULL,
    created_at timestamp(6) without time zone DEFAULT now() NOT NULL,
    CONSTRAINT t{n}_amount CHECK ((amount >= (0)::numeric))
);
CREATE SEQUENCE public.t{n}_id_seq START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1;
ALTER SEQUENCE public.t{n}_id_seq OWNED BY public.t{n}.id;
ALTER TABLE ONLY public.t{n} ALTER COLUMN id SET DEFAULT nextval('public.t{n}_id_seq'::regclass);
{data}
ALTER TABLE ONLY public.t{n} ADD CONSTRAINT t{n}_pkey PRIMARY KEY (id);
CREATE INDEX index_t{n}_on_parent_id ON public.t{n} USING btree (parent_id);
ALTER TABLE ONLY public.t{n} ADD CONSTRAINT fk_t{n} FOREIGN KEY (parent_id) REFERENCES public.t{parent}(id);
"""
MYSQL_TABLE = """
DROP TABLE IF EXISTS `t{n}`;
/*!40101 SET @saved_cs_client = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `t{n}` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `parent_id` bigint DEFAULT NULL,
  `name` varchar(255) NOT NULL DEFAULT '',
  `amount` decimal(12,2) NOT NULL DEFAULT '0.00',
  `created_at` datetime(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  PRIMARY KEY (`id`),
  KEY `index_t{n}_on_parent_id` (`parent_id`),
  CONSTRAINT `fk_t{n}` FOREIGN KEY (`parent_id`) REFERENCES `t{parent}` (`id`),
  CONSTRAINT `t{n}_amount` CHECK ((`amount` >= 0))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
LOCK TABLES `t{n}` WRITE;
/*!40000 ALTER TABLE `t{n}` DISABLE KEYS */;
{data}
/*!40000 ALTER TABLE `t{n}` ENABLE KEYS */;
UNLOCK TABLES;
"""
STEPS = "INSERT INTO t0 (id) VALUES (-1), (-2);\n" + "".join(
    f"{name}: BEGIN; UPDATE t0 SET amount = amount + 1 WHERE id = {first};"
    f" UPDATE t0 SET amount = amount + 2 WHERE id = {-3 - first}; COMMIT;\n"
    for name, first in (("A", -1), ("B", -2), ("C", -1))
)


def dump(tables: int, rows: int) -> str:
    lines = "".join(
        f"{row}\t{row}\t{f'customer number {row}':>80}\t19.99\t2026-01-01 09:00:00\n" for row in range(rows)
    )
    copy = "COPY public.t{} FROM stdin;\n{}\\.\n" if rows else ""
    return "".join(TABLE.format(n=n, parent=max(n - 1, 0), data=copy.format(n, lines)) for n in range(tables))


def mysql_dump(tables: int, rows: int) -> str:
    values = ",".join(
        f"({row},{row},'{f'customer number {row}':>80}',19.99,'2026-01-01 09:00:00')" for row in range(1, rows + 1)
    )
    insert = "INSERT INTO `t{}` VALUES {};" if rows else ""
    parts = (MYSQL_TABLE.format(n=n, parent=max(n - 1, 0), data=insert.format(n, values)) for n in range(tables))
    return "/*!40014 SET FOREIGN_KEY_CHECKS=0 */;" + "".join(parts)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    if refused := getattr(work(), "refused", None):
        raise SystemExit(refused)
    return time.process_time() - start


def on_server(dsn: str, schema: str) -> float:
    start = time.perf_counter()
    command = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", dsn]
    subprocess.run(command, input=f"BEGIN;\n{schema}\nROLLBACK;", text=True, check=True)
    return time.perf_counter() - start


def measure(dialect: Dialect, tables: int, rows: int, dsn: str | None) -> str:
    schema = dump(tables, rows) if dialect == "postgres" else mysql_dump(tables, rows)
    load = seconds(lambda: run_script("A: SELECT 1;", dialect, schema=schema))
    again = seconds(lambda: run_script(STEPS, dialect, schema=schema))
    search = seconds(lambda: explore_script(STEPS, dialect, schema=schema))
    peer = f"{on_server(dsn, schema):.2f}" if dsn and tables <= 500 else ""  # More overflow its table of locks.
    size = f"{dialect} | {tables:,} | {tables * rows:,} | {len(schema) // 1000:,}"
    return f"| {size} | {load:.2f} | {again:.3f} | {search:.2f} | {peer} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dsn", help="a PostgreSQL database whose schema public has no table named t0, t1, …")
    dsn = parser.parse_args().dsn
    print("| Database | Tables | Rows | KB | Load, s | A later run, s | A search, s | psql, s |")
    print("|---|" + "--:|" * 7)
    for dialect in DIALECTS:
        measure(dialect, 2, 1, None)  # Imports the engine.
        for tables, rows in ((1, 0), (150, 0), (1500, 0), (100, 780)):
            print(measure(dialect, tables, rows, dsn if dialect == "postgres" else None), flush=True)


if __name__ == "__main__":
    main()
