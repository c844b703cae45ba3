"""Derive the keys of keyed checksums from the app's secret keys."""

import hashlib
from collections.abc import Callable, Sequence

SecretKeys = Callable[[], Sequence[str | bytes | None]]  # gives the app's key, and then its earlier ones


def derive_keys(secret_keys: SecretKeys, purpose: bytes) -> list[bytes]:
    """Derive a key from each of the app's secret keys. Another `purpose` gives unrelated keys."""
    secrets = [text.encode() if isinstance(text, str) else text for text in secret_keys() if text]
    return [hashlib.blake2b(secret, person=purpose).digest() for secret in secrets]
