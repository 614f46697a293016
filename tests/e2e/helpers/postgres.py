"""PostgreSQL servers of a test's own, reached on a Unix socket and over loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest
from support import wait_until

OTHER_VARIABLE = "PAWL_TEST_OTHER_POSTGRES"


def usual_programs():
    """The folder that pawl takes for a new private store."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    return max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda folder: int(folder.parent.name))


def major_of(programs):
    return int(subprocess.check_output([programs / "postgres", "-V"], text=True).split()[2].partition(".")[0])


def other_programs():
    if not os.environ.get(OTHER_VARIABLE):
        pytest.skip(f"{OTHER_VARIABLE} does not name the bin folder of another major version of PostgreSQL")
    programs = Path(os.environ[OTHER_VARIABLE]).resolve()
    if major_of(programs) == major_of(usual_programs()):
        pytest.skip(f"{OTHER_VARIABLE} names the major version that is in use anyway")
    return programs


def psql_command(url):
    return [usual_programs() / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", url]


def sql(url, script):
    environment = {"PGTZ": "GMT", "PGCLIENTENCODING": "UTF8"}
    output = subprocess.check_output(psql_command(url), input=script, encoding="utf-8", env=environment)
    return output.splitlines()


def contents(url):
    """Every row of every table and the state of every sequence, as psql shows them."""
    tables = sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'pawl'")
    found = {table: sorted(sql(url, f"SELECT to_jsonb(t) FROM pawl.{table} t")) for table in tables}
    return found | {"sequences": sorted(sql(url, "SELECT sequencename, last_value FROM pg_sequences"))}


@contextmanager
def holding(url, statement):
    """A transaction that has run `statement`. It is committed at the end."""
    with subprocess.Popen(
        psql_command(url), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as psql:
        psql.stdin.write(f"BEGIN; {statement}; SELECT 'held';\n")
        psql.stdin.flush()
        assert "held\n" in iter(psql.stdout.readline, "")
        yield
        psql.communicate("COMMIT;\n")


def waiting_session(url):
    """The process of the session that waits for a lock, once one does."""
    query = "SELECT pid FROM pg_locks WHERE NOT granted"
    wait_until(lambda: sql(url, query))
    return int(sql(url, query)[0])


def family_of(server):
    children = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    return [server, *map(int, children)]


@contextmanager
def suspended(processes):
    def send(number):
        for process in processes:
            with suppress(ProcessLookupError):
                os.kill(process, number)

    try:
        send(signal.SIGSTOP)
        yield
    finally:
        send(signal.SIGCONT)


class Server:
    def __init__(self, programs):
        # In memory where there is room, as each database is hundreds of files.
        is_roomy = os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > 1 << 30
        self.folder = Path(tempfile.mkdtemp(prefix="pawl-server-", dir="/dev/shm" if is_roomy else None))
        self.databases = 0
        prefix, account = self._account()
        subprocess.run(
            [*prefix, programs / "initdb", "-D", "data", "-U", "admin", "-A", "trust", "-E", "UTF8", "-N"],
            stdout=subprocess.DEVNULL,
            check=True,
            **account,
        )
        # A port that is bound but takes no connection is kept from others, and the server may still have it.
        self.port_holder = socket.socket()
        self.port_holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.port_holder.bind(("127.0.0.1", 0))
        self.port = self.port_holder.getsockname()[1]
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder, "-F"]
        self.process = subprocess.Popen(
            [*prefix, programs / "postgres", *options], stderr=subprocess.DEVNULL, **account
        )
        ready = [programs / "pg_isready", "--quiet", "--dbname", self.url("postgres")]
        wait_until(lambda: subprocess.run(ready, env={}, check=False).returncode == 0)

    def _account(self):
        """PostgreSQL refuses to run as root."""
        account = {"cwd": self.folder, "env": {"LC_ALL": "C", "PATH": "/usr/bin:/bin"}}
        if os.geteuid() != 0:
            return [], account
        in_namespace = ["unshare", "--map-user=1", "--map-group=1"]
        if subprocess.run([*in_namespace, "true"], stderr=subprocess.DEVNULL, check=False).returncode == 0:
            return in_namespace, account
        shutil.chown(self.folder, "nobody")
        return [], {**account, "user": "nobody"}

    def url(self, database, role="admin", transport="tcp"):
        host = "127.0.0.1" if transport == "tcp" else quote(str(self.folder), safe="")
        return f"postgresql://{role}@{host}:{self.port}/{database}"

    def new_database(self, owner="admin", transport="tcp"):
        self.databases += 1
        sql(self.url("postgres"), f"CREATE DATABASE store{self.databases} OWNER {owner}")
        return self.url(f"store{self.databases}", owner, transport)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        self.port_holder.close()
        shutil.rmtree(self.folder)


def at(url):
    return {"PAWL_DATABASE_URL": url}
