"""A server that stops answering ends the command, and one that is only slow does not."""

import select
import socket
import socketserver
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from postgres import Server, at, family_of, holding, sql, suspended, usual_programs, waiting_session
from support import PAWL, is_running, wait_until, write_results

PATIENCE = 2
IMPATIENT = {"PAWL_DATABASE_TIMEOUT": f"{PATIENCE}s"}
LOCK = "LOCK TABLE pawl.runs"
NO_ANSWER = "has not answered for 2 s"


@contextmanager
def losing_proxy(target_port, lost, then):
    """Passes on all but the messages that hold `lost`. It gives its port."""
    has_lost = threading.Event()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            if has_lost.is_set() and then == "takes no connection":
                return
            with socket.create_connection(("127.0.0.1", target_port)) as target, suppress(ConnectionError):
                other = {self.request: target, target: self.request}
                while data := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
                    if lost not in data:
                        other[source].sendall(data)
                        continue
                    has_lost.set()
                    if then == "ends the session":
                        target.close()
                        while self.request.recv(1 << 16):
                            pass
                        return

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()


@pytest.fixture(scope="module")
def server():
    with Server(usual_programs()) as started:
        yield started


@pytest.fixture
def run_file(tmp_path):
    return write_results(tmp_path / "run.json", {"work": 1}, project="acme", commit="c" * 40)


@pytest.fixture
def background():
    with ThreadPoolExecutor() as pool:
        yield pool.submit


@pytest.fixture(params=["tcp", "socket"])
def url(request, server, pawl):
    made = server.new_database(transport=request.param)
    pawl("db", "migrate", env=at(made))
    return made


def test_at_connect(pawl, server, url, run_file):
    with suspended(family_of(server.process.pid)):
        message = pawl("record", run_file, env=at(url) | IMPATIENT, status=3).stderr
    assert "cannot connect to the database" in message
    assert "timeout expired" in message


@pytest.mark.parametrize("victim", ["server", "session"])
def test_in_a_statement(pawl, server, url, run_file, background, victim):
    with holding(url, LOCK):
        recording = background(pawl, "record", run_file, env=at(url) | IMPATIENT, status=3)
        session = waiting_session(url)
        with suspended([session] if victim == "session" else family_of(server.process.pid)):
            assert NO_ANSWER in recording.result().stderr
    assert sql(url, "SELECT count(*) FROM pawl.runs") == ["0"]
    pawl("record", run_file, env=at(url))


def test_a_wait_for_a_lock_and_a_long_statement_are_not_cut_off(pawl, url, run_file, background):
    sql(
        url,
        f"""CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
              AS 'BEGIN PERFORM pg_sleep({1.5 * PATIENCE}); RETURN NEW; END';
            CREATE TRIGGER dawdle BEFORE INSERT ON pawl.runs FOR EACH ROW EXECUTE FUNCTION dawdle()""",
    )
    with holding(url, LOCK):
        recording = background(pawl, "record", run_file, env=at(url) | IMPATIENT)
        waiting_session(url)
        time.sleep(1.5 * PATIENCE)
    recording.result()
    assert sql(url, "SELECT count(*) FROM pawl.runs") == ["1"]


def test_a_server_with_no_room_for_the_question_is_waited_for(pawl, server, run_file, background):
    sql(server.url("postgres"), "CREATE ROLE lone LOGIN CONNECTION LIMIT 1")
    url = server.new_database(owner="lone")
    pawl("db", "migrate", env=at(url))
    as_admin = url.replace("lone@", "admin@")
    wait_until(lambda: not sql(as_admin, "SELECT pid FROM pg_stat_activity WHERE usename = 'lone'"))
    with holding(as_admin, LOCK):
        recording = background(pawl, "record", run_file, env=at(url) | IMPATIENT)
        waiting_session(as_admin)
        time.sleep(2 * PATIENCE)
    recording.result()
    assert sql(as_admin, "SELECT count(*) FROM pawl.runs") == ["1"]


@pytest.mark.parametrize("query", ["", "?connect_timeout=0"])
def test_an_interrupt_ends_a_wait_for_a_lock(pawl, server, environment, tmp_path, run_file, query):
    url = server.new_database()
    pawl("db", "migrate", env=at(url))
    with holding(url, LOCK):
        recording = subprocess.Popen(
            [PAWL, "record", run_file], cwd=tmp_path, env=environment | at(url + query)
        )
        waiting_session(url)
        recording.terminate()
        assert recording.wait(timeout=60) == 130
    assert sql(url, "SELECT count(*) FROM pawl.runs") == ["0"]


def test_a_slow_reader_of_a_dump_is_not_taken_for_a_silent_server(pawl, server, environment, tmp_path):
    url = server.new_database()
    many = write_results(tmp_path / "many.json", {f"case{i}": i for i in range(1000)}, commit="c" * 40)
    pawl("record", many, env=at(url))
    variables = environment | at(url) | IMPATIENT
    with subprocess.Popen(
        [PAWL, "db", "dump", "-"], cwd=tmp_path, env=variables, stdout=subprocess.PIPE
    ) as dump:
        time.sleep(1.5 * PATIENCE)
        assert dump.poll() is None, "the dump must be larger than the pipe"
        dump.communicate()
    assert dump.returncode == 0


@pytest.mark.parametrize("then", ["goes on", "ends the session", "takes no connection"])
def test_a_proxy_that_loses_a_statement(pawl, server, run_file, then):
    url = server.new_database()
    with losing_proxy(server.port, b"pg_advisory_xact_lock", then) as port:
        variables = at(url.replace(f":{server.port}/", f":{port}/")) | IMPATIENT
        assert NO_ANSWER in pawl("record", run_file, env=variables, status=3).stderr


def test_the_private_server(pawl, tmp_path, run_file, background):
    url = pawl("db", "start").stdout.strip()
    first = int((tmp_path / ".pawl/store/server/data/postmaster.pid").read_text().split()[0])
    try:
        with holding(url, LOCK):
            recording = background(pawl, "record", run_file, env=IMPATIENT | {"PGSERVICE": "none"}, status=3)
            waiting_session(url)
            with suspended(family_of(first)):
                assert NO_ANSWER in recording.result().stderr
                assert (
                    "resume or end its postgres" in pawl("record", run_file, env=IMPATIENT, status=3).stderr
                )
        with suspended([first]):
            assert "it will stop once resumed" in pawl("db", "stop", status=3).stderr
        wait_until(lambda: not is_running(first))
        pawl("record", run_file)
    finally:
        pawl("db", "stop")


def test_a_bad_timeout_is_refused(pawl, tmp_path, run_file):
    message = pawl("record", run_file, env={"PAWL_DATABASE_TIMEOUT": "soon"}, status=2).stderr
    assert "PAWL_DATABASE_TIMEOUT: 'soon' is not a positive duration" in message
    assert not list(tmp_path.rglob("postmaster.pid"))
