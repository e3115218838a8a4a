"""The work of every tab, each under a secret that only that tab holds, until it is closed or left idle."""

import secrets
import threading
import time

from fairlib.ui.state import Workspace


class Keeper:
    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._spaces: dict[str, Workspace] = {}
        self._lock = threading.Lock()

    def keep(self, space: Workspace) -> str:
        """Secrets are only ever made here, so nobody can plant one that they know in another's browser."""
        secret = secrets.token_urlsafe(32)
        with self._lock:
            self._spaces[secret] = space
        return secret

    def find(self, secret: str) -> Workspace | None:
        with self._lock:
            space = self._spaces.get(secret)
        return None if space is None or space.closed else space

    def close_idle(self) -> bool:
        """Also forget what has been closed, and say whether there was any."""
        with self._lock:
            before = len(self._spaces)
            for secret, space in list(self._spaces.items()):
                if time.monotonic() - space.used > self._idle_seconds:
                    space.close()
                if space.closed:
                    del self._spaces[secret]
            return len(self._spaces) < before
