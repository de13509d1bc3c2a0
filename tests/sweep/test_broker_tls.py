"""A real Redis behind TLS, with a certificate that no known authority signed."""

import socket
import subprocess

import pytest

from tests.services import Daemon, Redis, program
from toolsoak.errors import UnavailableError
from toolsoak.fleet.tickets import check_broker


class TlsRedis(Redis):
    def _launch(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.tls_port = free.getsockname()[1]
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out certificate"
        names = "-subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        command = [program("openssl", "openssl"), *make.split(), *names.split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        options = f"--bind 127.0.0.1 --port {self.port} --tls-port {self.tls_port} --tls-auth-clients no"
        options += " --tls-cert-file certificate --tls-key-file key"
        command = [program("redis-server", "redis-server"), *options.split()]
        return Daemon(command, self.folder / "log", self._answers, cwd=self.folder)


def test_the_certificate_is_verified_unless_the_url_says_otherwise():
    with TlsRedis() as broker:
        url, trusted = f"rediss://127.0.0.1:{broker.tls_port}/0", f"?ssl_ca_certs={broker.folder}/certificate"
        with pytest.raises(UnavailableError, match=r"CERTIFICATE_VERIFY_FAILED.*add \?ssl_ca_certs"):
            check_broker(url)
        with pytest.raises(UnavailableError, match="mismatch"):
            check_broker(url.replace("127.0.0.1", "localhost") + trusted)
        check_broker(url + trusted)
        check_broker(f"{url}?ssl_cert_reqs=none")
