"""A function's calls, kept under their unparsed options so that these are checked only the first time."""

from abc import ABC, abstractmethod
from contextlib import suppress
from itertools import count
from typing import Any, Self
from weakref import WeakValueDictionary

from nolibm._runtime.call import Call

_REMEMBERED_CALLS = 256


class Dispatcher(ABC):
    """Finds the call for a combination of options. A graph of torch.compile refers to it by its `key`."""

    key: str
    compiled_calls: list[Any]  # the calls that such graphs refer to
    _calls: dict[Any, Call]

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        self = super().__new__(cls)
        self.key, self._calls, self.compiled_calls = str(next(_serial)), {}, []
        DISPATCHERS[self.key] = self
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Machine code stays behind: the process that unpickles this loads its own."""
        return {name: value for name, value in vars(self).items() if name not in Dispatcher.__annotations__}

    def find_call(self, *options: Any) -> Call:
        try:
            return self._calls[options]
        except (KeyError, TypeError):
            pass
        return self._remember(options, self._make_call(*options))

    @abstractmethod
    def _make_call(self, *options: Any) -> Call: ...

    def _remember(self, options: tuple[Any, ...], call: Call) -> Call:
        if len(self._calls) >= _REMEMBERED_CALLS:
            self._calls.clear()
        with suppress(TypeError):  # an option such as a list is no key
            self._calls[options] = call
        return call


DISPATCHERS: WeakValueDictionary[str, Dispatcher] = WeakValueDictionary()
_serial = count()
