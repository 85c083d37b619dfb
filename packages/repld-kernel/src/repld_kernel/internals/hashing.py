"""What `hashlib` exports, without the cost of loading OpenSSL."""

from _blake2 import blake2s

__all__ = ["blake2s"]
