from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def write_signing_key(home):
    """The test workspace's key is derived from a constant, so that no key file is kept in the repository."""
    key = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (home / "signing_key.pem").write_bytes(pem)
    (home / "signing_key.pem").chmod(0o600)
    return f"ed25519:{key.public_key().public_bytes_raw().hex()}"
