"""Where the gate is and how to reach it."""

import os
import ssl
from dataclasses import dataclass, field
from typing import Any, Self

import httpx

from gate.version import __version__

DEFAULT_URL = "http://127.0.0.1:8000"


@dataclass(frozen=True, slots=True)
class Connection:
    url: str
    key: str = field(repr=False)
    timeout: float
    retries: int
    tls: ssl.SSLContext
    proxy: str | None = field(repr=False)

    @classmethod
    def resolve(
        cls,
        url: str | None,
        key: str | None,
        timeout: float,
        retries: int,
        tls: ssl.SSLContext | None,
        proxy: str | None,
    ) -> Self:
        url = (url or os.environ.get("STOPFIRST_URL") or DEFAULT_URL).strip()
        key = (key or os.environ.get("STOPFIRST_API_KEY") or "").strip()
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"The gate's address must start with http:// or https://, as in {DEFAULT_URL}")
        if not key or not (key.isascii() and key.isprintable()):
            raise ValueError("Pass key= or set STOPFIRST_API_KEY; `stopfirst key create NAME` prints a key")
        if timeout <= 0 or retries < 0:
            raise ValueError("timeout must be above 0, and retries 0 or more")
        root = url.rstrip("/").removesuffix("/api/v1")
        return cls(root, key, timeout, retries, tls or httpx.create_ssl_context(trust_env=False), proxy)

    def httpx_options(self) -> dict[str, Any]:
        return {
            "base_url": f"{self.url}/api/v1",
            "headers": {
                "Authorization": f"Bearer {self.key}",
                "User-Agent": f"stopfirst-python/{__version__}",
            },
            "verify": self.tls,
            "proxy": self.proxy,
            "trust_env": False,
            # Each caller that waits out a hold keeps a connection, and must not starve the others.
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
        }
