import subprocess

from adaptd.config.settings import Settings
from adaptd.store.queue import Queue
from tests.harness.processes import free_port
from tests.harness.servers import Redis, program


def test_rediss_talks_only_to_a_server_whose_certificate_is_trusted_and_its_own(tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    create = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *create.split(), *names, *files], check=True)

    def answers(address):
        return Queue(Settings(broker_url=f"rediss://{address}")).waiting() is not None

    tls = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key]
    with Redis(tmp_path, *tls, "--tls-auth-clients", "no"):
        assert answers(f"127.0.0.1:{port}/0?ssl_ca_certs={certificate}")
        assert not answers(f"127.0.0.1:{port}/1")  # kombu would reuse the connection to 0
        assert not answers(f"localhost:{port}/0?ssl_ca_certs={certificate}")
