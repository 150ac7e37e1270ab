"""The disk cache of compiled modules, which processes may share."""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

_DIGEST_BYTES = 32


def cache_folder() -> Path:
    if chosen := os.environ.get("PTOC_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ptoc")


class Entry:
    """The module and the warnings of one key. A cache that cannot be used acts as an empty one."""

    def __init__(self, key: str) -> None:
        self._path = cache_folder() / key

    def read(self) -> tuple[bytes, str] | None:
        """None also if it is damaged."""
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        digest, contents = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        said, _, module = contents.partition(b"\0")
        return (module, said.decode()) if hashlib.sha256(contents).digest() == digest else None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Lets one process compile while the others wait for its result. It ends with that process."""
        with contextlib.ExitStack() as held:
            with contextlib.suppress(OSError):
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = held.enter_context(self._path.with_suffix(".lock").open("ab"))
                fcntl.flock(lock, fcntl.LOCK_EX)
                # Closing would not do, if another thread has forked meanwhile.
                held.callback(fcntl.flock, lock, fcntl.LOCK_UN)
            yield

    def write(self, module: bytes, said: str) -> None:
        """A reader sees all of it or nothing, even where locks do not work."""
        contents = said.replace("\0", " ").encode() + b"\0" + module
        staged = self._path.with_suffix(f".{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):
            try:
                staged.write_bytes(hashlib.sha256(contents).digest() + contents)
                staged.replace(self._path)
            finally:
                staged.unlink(missing_ok=True)
