"""PostgreSQL, Redis and nginx servers of the tests' own, on free loopback ports."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis
import trustme


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def family_of(pid):
    """A process and its children. Linux only."""
    family = [pid]
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                family.append(int(stat.parent.name))
    return family


def postgres_folder():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return found and Path(found).resolve().parent


class Postgres:
    """`durable` keeps fsync on, for benchmarks and drills. `keep` is a folder that outlives the server."""

    def __init__(self, *, durable=False, options=(), keep=None):
        self.port = free_port()
        self.options = [*options] if durable else ["fsync=off", *options]
        self.is_kept = bool(keep)
        self.folder = Path(keep or tempfile.mkdtemp(prefix="stopfirst-postgres-")).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)

    def _run(self, program, *arguments):
        command = [postgres_folder() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, capture_output=True, user=self.user, cwd=self.folder)

    def start(self):
        settings = [
            f"port={self.port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            *self.options,
        ]
        self._run(
            "pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", " ".join(f"-c {s}" for s in settings)
        )

    def stop(self, mode="immediate"):
        try:
            self._run("pg_ctl", "stop", "-w", "-m", mode)
        except subprocess.CalledProcessError:
            if is_listening(self.port):
                raise

    def pid(self):
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def url(self, name="postgres"):
        return f"postgresql://stopfirst@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"stopfirst_{os.urandom(4).hex()}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        if not (self.folder / "data").exists():
            self._run("initdb", "-U", "stopfirst", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop("fast" if self.is_kept else "immediate")
        if not self.is_kept:
            shutil.rmtree(self.folder, ignore_errors=True)


class Redis:
    """With `certificate`, a PEM file that also holds the key, it speaks only TLS."""

    def __init__(self, certificate=None):
        self.port, self.certificate = free_port(), certificate
        self.url = f"{'rediss' if certificate else 'redis'}://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        if self.certificate:
            command += ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
            command += ["--tls-cert-file", self.certificate, "--tls-key-file", self.certificate]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        wait_until(lambda: is_listening(self.port), "Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


_NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate server.pem;
        ssl_certificate_key server.pem;
        {locations}
    }}
}}
"""


@contextmanager
def nginx(folder, port, locations):
    """It ends TLS with a certificate that no browser trusts."""
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "nginx.conf").write_text(_NGINX.format(port=port, locations=locations))
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port), "nginx")
            assert process.poll() is None
            yield
        finally:
            process.terminate()
