"""The one cache. Each opened table has its own, so no result can reach another table or another visitor."""

import sys
import threading
from collections.abc import Callable, Hashable, Mapping
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar
from weakref import WeakValueDictionary

import pandas as pd
from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")
_LEAST_BYTES, _BYTES_FOR_A_CELL = 256_000_000, 16
_BYTES_FOR_AN_ITEM = 100
_MOST_MEASURED = 30  # items of a collection; the rest are taken to be like them
_MISSING = object()


class _Kept(NamedTuple):
    value: Any
    size: int


class Cache:
    """Keeps what was used last, up to a number of bytes that grows with the table's `cells`."""

    def __init__(self, cells: int) -> None:
        self._kept = LRUCache[Hashable, _Kept](_LEAST_BYTES + _BYTES_FOR_A_CELL * cells, lambda kept: kept.size)
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        found = self._look_up(key)
        if found is _MISSING:
            found = self._compute_once(key, compute)
        return found.copy() if isinstance(found, pd.DataFrame) else found

    def _look_up(self, key: Hashable) -> Any:
        with self._lock:
            kept = self._kept.get(key)
        return _MISSING if kept is None else kept.value

    def _compute_once(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """A second thread waits for the first one's result, and takes over if that thread fails."""
        with self._lock:
            turn = self._turns.setdefault(key, threading.RLock())
        with turn:
            found = self._look_up(key)
            if found is _MISSING:
                found = compute()
                if (size := size_of(found)) <= self._kept.maxsize:
                    with self._lock:
                        self._kept[key] = _Kept(found, size)
        return found


class Keyed(Protocol):
    cache: Cache
    key: Hashable


K = TypeVar("K", bound=Keyed)


def cached(function: Callable[Concatenate[K, P], T]) -> Callable[Concatenate[K, P], T]:
    """For a pure function of some Rows and of arguments that compare by value."""

    @wraps(function)
    def remembered(rows: K, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return rows.cache.get((function, rows.key, args, *kwargs.items()), lambda: function(rows, *args, **kwargs))

    return remembered


def size_of(value: Any) -> int:
    """About how many bytes a result holds."""
    if isinstance(value, (str, int, float)):
        return sys.getsizeof(value)
    if isinstance(value, pd.DataFrame):
        return value.size * _BYTES_FOR_A_CELL + _BYTES_FOR_AN_ITEM
    if hasattr(value, "nbytes"):
        return int(value.nbytes) + _BYTES_FOR_AN_ITEM
    if isinstance(value, Mapping | list | tuple | set):
        some = list(islice(value.values() if isinstance(value, Mapping) else value, _MOST_MEASURED))
        return sys.getsizeof(value) + sum(map(size_of, some)) * len(value) // max(len(some), 1)
    return size_of(vars(value)) if hasattr(value, "__dict__") and not callable(value) else sys.getsizeof(value)
