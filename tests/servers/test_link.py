"""What a reply looks like on the wire must not change what is read from it."""

import asyncio
import gzip
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
import time
from contextlib import aclosing, contextmanager, suppress

import pytest

from tests.services import program
from toolsoak.errors import InputError
from toolsoak.servers.link import Link, parse_url
from toolsoak.servers.protocol import FaultError

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
HELLO = b"5\r\nhello\r\n"
WHOLE = CHUNKED + HELLO + b"0\r\n\r\n"
PACKED = gzip.compress(b"hello")


@contextmanager
def listening(talk, tls=None):
    """`talk` gets each connection's handler. Yields the address."""

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            with suppress(OSError):
                talk(self)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def read_request(client):
    head = [line.decode() for line in iter(lambda: client.rfile.readline().strip(), b"")]
    if not head:
        raise ConnectionResetError
    client.rfile.read(sum(int(line[15:]) for line in head if line.lower().startswith("content-length:")))
    return head


def sending(*pieces, heard=None, reset=False):
    def talk(client):
        head = read_request(client)
        if heard is not None:
            heard.extend(head)
        for place, piece in enumerate(pieces):
            time.sleep(0.05 * bool(place))
            client.wfile.write(piece)
        if reset:
            client.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.rfile.close()
            client.connection.close()

    return talk


def post(url, times=1, key=None):
    """For each request, the bytes that came and the fault that ended it."""

    async def one(link):
        body = b""
        try:
            async with asyncio.timeout(10), link.open("/chat", {}) as chunks:
                async for chunk in chunks:
                    body += chunk
        except FaultError as error:
            return body, error.fault
        return body, None

    async def every():
        async with aclosing(Link(parse_url(url), key)) as link:
            return [await one(link) for _ in range(times)]

    return asyncio.run(every())


def kinds(answers):
    return [(body, fault and fault.kind) for body, fault in answers]


@pytest.fixture
def tls(tmp_path, monkeypatch):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out certificate"
    names = "-subj /CN=server -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl", "openssl"), *make.split(), *names.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    return context


@pytest.fixture
def set_proxy(monkeypatch):
    def set_proxy(url):
        monkeypatch.setenv("http_proxy", url)
        monkeypatch.setenv("no_proxy", "near.test")

    return set_proxy


@pytest.mark.parametrize(
    "answer",
    [
        WHOLE,
        b"HTTP/1.0 200 OK\r\n\r\nhello",
        b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
        b"HTTP/1.1 100 Continue\r\n\r\n" + WHOLE,
        b"HTTP/1.1 200 OK\r\nServer: a\r\nServer: b\r\nContent-Type: a\r\nContent-Type: a\r\n\r\nhello",
        b"HTTP/1.1 200 OK\r\nSet-Cookie: %s\r\n\r\nhello" % (b"x" * 30_000),
        b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n" + HELLO + b"0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s" % (len(PACKED), PACKED),
    ],
    ids=["chunked", "until closed", "bare LF", "continue", "repeated headers", "long header", "two lengths", "gzip"],
)
def test_every_framing_gives_the_body(answer):
    with listening(sending(answer)) as address:
        assert post(address) == [(b"hello", None)]


@pytest.mark.parametrize(
    "talk",
    [
        sending(CHUNKED + HELLO),
        sending(CHUNKED, HELLO),
        sending(CHUNKED + HELLO, reset=True),
        sending(CHUNKED, HELLO, reset=True),
        sending(b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nhello"),
        sending(CHUNKED + HELLO, b"not a chunk\r\n"),
    ],
    ids=["closed at once", "closed", "reset at once", "reset", "short", "bad chunk"],
)
def test_what_came_before_a_break_is_kept(talk):
    with listening(talk) as address:
        assert kinds(post(address, 10)) == [(b"hello", "server_error")] * 10


@pytest.mark.parametrize("answer", [b"", b"SSH-2.0-OpenSSH\r\n\r\n"], ids=["nothing", "another protocol"])
def test_no_answer_is_not_asked_for_twice(answer):
    heard = []
    with listening(sending(answer, heard=heard)) as address:
        [(_, fault)] = post(f"{address}?key=0123456789abc")
    assert (fault.kind, heard.count("POST /chat?key=0123456789abc HTTP/1.1")) == ("server_error", 1)
    assert "0123456789abc" not in fault.message


def test_a_connection_is_kept_until_the_server_drops_one():
    connections = []

    def talk(client):
        connections.append(requests := [])
        for _ in range(2):
            requests.append(head := read_request(client))
            client.wfile.write(WHOLE)
            if "Connection: close" in head:
                return
        read_request(client)

    with listening(talk) as address:
        assert post(address, 4) == [(b"hello", None)] * 4
    assert [len(requests) for requests in connections] == [2, 1, 1]


def test_no_cookie_is_kept_and_no_packing_is_asked_for():
    heard, answer = [], b"HTTP/1.0 200 OK\r\nSet-Cookie: a=b\r\n\r\n"
    with listening(sending(answer, heard=heard)) as address:
        post(address.replace("127.0.0.1", "localhost"), 2)
    names = {line.partition(":")[0] for line in heard if ": " in line}
    assert names == {"Host", "Content-Type", "Content-Length", "User-Agent"}


def test_a_redirect_is_named_and_not_followed():
    heard, answer = [], b"HTTP/1.0 307 -\r\nLocation: /elsewhere\r\n\r\n"
    with listening(sending(answer, heard=heard)) as address:
        [(_, fault)] = post(address)
    assert "redirects to /elsewhere" in fault.message
    assert [line for line in heard if line.startswith("POST")] == ["POST /chat HTTP/1.1"]


def test_tls_trusts_the_named_certificate_and_no_other(tls, monkeypatch):
    with listening(sending(WHOLE), tls) as address:
        assert post(f"https://{address}") == [(b"hello", None)]
        monkeypatch.delenv("SSL_CERT_FILE")
        [(_, fault)] = post(f"https://{address}")
    assert "Cannot connect" in fault.message
    assert "CERTIFICATE_VERIFY_FAILED" in fault.message


def test_what_came_before_a_break_is_kept_under_tls(tls):
    with listening(sending(CHUNKED + HELLO), tls) as address:
        assert kinds(post(f"https://{address}", 10)) == [(b"hello", "server_error")] * 10


def test_a_proxy_gets_its_password_and_passes_on_the_key(set_proxy):
    heard = []
    with listening(sending(WHOLE, heard=heard)) as address:
        set_proxy(f"http://me:secret@{address}")
        assert post("far.test:8080", key="sk-1") == [(b"hello", None)]
    assert heard[0] == "POST http://far.test:8080/chat HTTP/1.1"
    assert {"Proxy-Authorization: Basic bWU6c2VjcmV0", "Authorization: Bearer sk-1"} <= set(heard)


def test_a_proxy_that_is_down_is_an_outage_that_shows_no_password(set_proxy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        set_proxy(f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        [(_, fault)] = post("far.test")
    assert (fault.kind, "secret" in fault.message) == ("transient", False)


def test_a_proxy_of_an_unknown_kind_is_refused(set_proxy):
    set_proxy("ftp://me:secret@127.0.0.1:1")
    with pytest.raises(InputError, match="proxy") as raised:
        post("far.test")
    assert "secret" not in str(raised.value)
