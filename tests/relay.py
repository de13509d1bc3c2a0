"""A loopback TCP relay that can be cut like a cable."""

import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    """While it is cut, connections stay open and nothing gets through. They are all dead once it heals."""

    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target_port, self.port = target_port, self.server_address[1]
        self.is_cut, self.sockets = False, set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def via(self, url):
        return url.replace(f":{self.target_port}", f":{self.port}")

    def cut(self):
        self.is_cut = True

    def heal(self):
        _hang_up(*self.sockets.copy())
        self.is_cut = False

    def close(self):
        self.shutdown()
        self.server_close()
        self.heal()


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target_port)) as far:
            ends = self.request, far
            self.server.sockets.update(ends)
            back = threading.Thread(target=self.pump, args=ends[::-1], daemon=True)
            back.start()
            self.pump(*ends)
            back.join()
            self.server.sockets.difference_update(ends)

    def pump(self, source, sink):
        damaged = False
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := source.recv(65_536):
                damaged = damaged or self.server.is_cut
                if not damaged:
                    sink.sendall(data)
                elif not self.server.is_cut:
                    break
        if not self.server.is_cut:
            _hang_up(source, sink)


def _hang_up(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
