"""The disk cache of compiled modules, which processes may share."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("PTOC_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ptoc")


class Entry:
    """The module and the warnings of one key. A cache that cannot be used acts as an empty one."""

    def __init__(self, key: str) -> None:
        self._path = cache_folder() / key

    def read(self) -> tuple[bytes, str] | None:
        """The module may be damaged; it carries a hash of its own."""
        try:
            said, _, module = self._path.read_bytes().partition(b"\0")
        except OSError:
            return None
        return module, said.decode(errors="replace")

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
        staged = self._path.with_suffix(f".{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):
            try:
                staged.write_bytes(said.replace("\0", " ").encode() + b"\0" + module)
                staged.replace(self._path)
            finally:
                staged.unlink(missing_ok=True)
