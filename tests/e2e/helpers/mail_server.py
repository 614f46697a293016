"""A real SMTP server on loopback, which by default asks for STARTTLS and a login."""

import asyncio
import contextlib
import email
import email.policy
import socket
import ssl
import subprocess
import threading
from urllib.parse import quote

from aiosmtpd.smtp import SMTP, AuthResult

USER = "robot@example.org"
PASSWORD = "p/a:s@s#word-7c1e"


def make_certificate(folder):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=tests"
    files = ["-out", certificate, "-keyout", key, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    return certificate, key


class Connection(SMTP):
    def connection_made(self, transport):
        self._socket = transport.get_extra_info("socket")
        super().connection_made(transport)

    async def hang_up(self):
        # Through the socket: after QUIT a TLS transport is closed twice, and its abort() then raises.
        if self.transport:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        while self.transport:
            await asyncio.sleep(0.001)


class MailServer:
    """`tls` is "starttls", "implicit" or None."""

    def __init__(self, folder, tls="starttls"):
        self.certificate, key = make_certificate(folder)
        self.envelopes = []
        self.logins = []
        self.closed_mailboxes = set()
        self.answers = []  # For the next messages, in place of taking them. None drops the connection.
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self.certificate, key)
        self._loop = asyncio.new_event_loop()
        self._connections = []
        options = {"auth_require_tls": False}
        if tls == "starttls":
            options = {"tls_context": context, "require_starttls": True, "auth_required": True}

        def connection():
            made = Connection(
                self, hostname="tests", authenticator=self._check_login, loop=self._loop, **options
            )
            self._connections.append(made)
            return made

        self._server = self._loop.run_until_complete(
            self._loop.create_server(connection, "127.0.0.1", 0, ssl=context if tls == "implicit" else None)
        )
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._scheme = "smtps" if tls == "implicit" else "smtp"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result(timeout=60)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _stop(self):
        self._server.close()
        for connection in self._connections:
            await connection.hang_up()
        await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}), return_exceptions=True)

    def url(self, login=None):
        login = login or f"{quote(USER, safe='')}:{quote(PASSWORD, safe='')}"
        return f"{self._scheme}://{login}@127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def messages(self):
        return [email.message_from_bytes(sent.content, policy=email.policy.strict) for sent in self.envelopes]

    def _check_login(self, _server, _session, _envelope, _mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=self.logins[-1] == (USER, PASSWORD), handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.closed_mailboxes:
            return f"550 5.1.1 {address} has no mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, _session, envelope):
        if not self.answers:
            self.envelopes.append(envelope)
            return "250 OK"
        answer = self.answers.pop(0)
        if answer is None:
            server.transport.abort()
        return answer or "250 never sent"
