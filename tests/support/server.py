"""The product as real processes, on a workspace of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.programs import Postgres, Redis, free_port, is_listening, postgres_folder, wait_until
from tests.support.samples import policy_text

ROOT = Path(__file__).parents[2]


class Site:
    """`settings` are STOPFIRST_* variables without the prefix, such as DATABASE_URL."""

    def __init__(self, home, **settings):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            k: v
            for k, v in os.environ.items()
            if k not in ("STOPFIRST_DATABASE_URL", "STOPFIRST_REDIS_URL", "DJANGO_ALLOW_ASYNC_UNSAFE")
        }
        self.env = inherited | {f"STOPFIRST_{k}": str(v) for k, v in {"HOME": home, **settings}.items()}
        self.processes = []
        self.checkout = ROOT

    def command(self, *arguments):
        return [sys.executable, self.checkout / "manage.py", *map(str, arguments)]

    def run(self, *arguments, stdin=None, expect=0):
        done = subprocess.run(
            self.command(*arguments), env=self.env, input=stdin, capture_output=True, text=True
        )
        assert expect is None or done.returncode == expect, done.stderr
        return done

    def start(self, *arguments):
        with (self.home / "log").open("a") as log:
            process = subprocess.Popen(self.command(*arguments), env=self.env, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def log(self):
        return (self.home / "log").read_text()

    def serve(self, command="serve"):
        process = self.start(command, "--bind", f"127.0.0.1:{self.port}")
        wait_until(lambda: process.poll() is not None or is_listening(self.port), "the server", 300)
        assert process.poll() is None, self.log()
        return process

    def run_everything(self, redis=None):
        """With `redis`, the worker and beat are processes of their own. Returns the web server."""
        if redis:
            self.env["STOPFIRST_REDIS_URL"] = redis.url
            self.start("worker")
            self.start("beat")
        return self.serve()

    def use_policy(self, tables="", **options):
        self.run("policy", "activate", "-", stdin=policy_text(tables, **options))

    def key(self, *arguments):
        return self.run("key", "create", *(arguments or ["helpdesk"])).stdout.strip()

    def api(self, key=None):
        headers = {"Authorization": f"Bearer {key or self.key()}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=70, trust_env=False)

    def stop(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "home") as site:
        yield site


@pytest.fixture(scope="session")
def postgres():
    if not postgres_folder():
        pytest.skip("PostgreSQL is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    with Redis() as server:
        yield server
