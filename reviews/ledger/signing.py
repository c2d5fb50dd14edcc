"""The Ed25519 key that signs checkpoints. It lives in a file, so access to the database is not enough."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from gate.errors import InvalidInput

_PREFIX = "ed25519:"
_PUBLIC_KEY = re.compile(_PREFIX + "[0-9a-f]{64}")
_SETTING = "STOPFIRST_SIGNING_KEY_FILE"


def write_once(path: Path, content: bytes, mode: int) -> None:
    """The file appears whole or not at all, and one that exists is left alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".draft-") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).chmod(mode)
        with suppress(FileExistsError):
            os.link(draft.name, path)


def load_key(path: Path) -> Ed25519PrivateKey | None:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InvalidInput(_SETTING, f"{path} can't be read: {error.strerror}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InvalidInput(_SETTING, f"{path} is not an unencrypted Ed25519 private key in PEM form")
    return key


def load_or_create_key(path: Path) -> Ed25519PrivateKey:
    if key := load_key(path):
        return key
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    try:
        write_once(path, pem, 0o600)
    except OSError as error:
        raise InvalidInput(_SETTING, f"{path} can't be written: {error.strerror}") from None
    if key := load_key(path):  # another process may have been first
        return key
    raise InvalidInput(_SETTING, f"{path} is a link to a file that does not exist")


def public_key_of(key: Ed25519PrivateKey) -> str:
    return _PREFIX + key.public_key().public_bytes_raw().hex()


def read_public_key(given: str, field: str) -> str:
    """The key itself, or the name of a file that holds it."""
    text = given.strip()
    if not text.startswith(_PREFIX):
        with suppress(OSError, ValueError), Path(given).open() as file:
            text = file.read(200).strip()
    if not _PUBLIC_KEY.fullmatch(text):
        raise InvalidInput(field, "must be ed25519: and 64 hex digits, or a file that holds such a key")
    return text


def is_signed_by(public_key: str, message: str, signature: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key.removeprefix(_PREFIX)))
        key.verify(bytes.fromhex(signature), message.encode())
    except (InvalidSignature, ValueError):
        return False
    return True
