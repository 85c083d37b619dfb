"""Searches what a save writes for copies of the secrets that the kernel knows of."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from repld_kernel import known_secrets

_PIECE_BYTES = 512 * 1024
_OVERLAP_BYTES = 64 * 1024
# A shorter secret could as well be a word in someone's data.
_TELLING_BYTES = 12
_NUMBER_FORMATS = frozenset("?hHiIlLqQefdg")


class SecretSearch:
    def __init__(self, check: Callable[[], None]) -> None:
        """`check` is called between the pieces of a long search, and may end it by raising."""
        self.found_marked: set[str] = set()
        """Those found that a human or the `env-file` gave."""
        self._check = check
        self._secrets: set[bytes] = set()
        self._telling: set[bytes] = set()

    def look_out_for(self, secrets: Iterable[object]) -> None:
        encoded = (each.encode(errors="surrogatepass") if type(each) is str else each for each in secrets)
        texts = [each for each in encoded if type(each) is bytes]
        self._secrets.update(texts)
        self._telling.update(each for each in texts if len(each) >= _TELLING_BYTES)

    def in_memory(self, data: memoryview, item_format: str = "B") -> bool:
        """`item_format` is that of an array's items, as `struct` writes it."""
        if item_format.lstrip("<>=@!") in _NUMBER_FORMATS or not (self._telling or known_secrets.values()):
            return False
        found = False
        # In pieces that overlap, so that no search holds the interpreter for long.
        for start in range(0, len(data), _PIECE_BYTES):
            self._check()
            piece = bytes(data[start : start + _PIECE_BYTES + _OVERLAP_BYTES])
            if "w" in item_format:  # NumPy's text is UTF-32, and among a record's fields it may start anywhere
                piece = piece.decode("utf-32-le", "ignore").encode() + piece.replace(b"\0", b"")
            self.found_marked |= (marked := known_secrets.found_in(piece))
            found = found or bool(marked) or any(each in piece for each in self._telling)
        return found

    def in_source(self, source: str) -> bool:
        data = source.encode(errors="surrogatepass")
        return bool(known_secrets.found_in(data)) or any(each in data for each in self._secrets)
