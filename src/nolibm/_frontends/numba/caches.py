"""Keeping code from one setting out of what is compiled under another.

Each function here extends the method of Numba's that `EXTENSIONS` names, and takes that method first. They stay in
place after `uninstall`, because code that was compiled under the switch stays too.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys
from numba.core.types import Generator

from nolibm._frontends.numba import setting
from nolibm._frontends.numba.internals import find
from nolibm._frontends.numba.setting import digest, is_stale
from nolibm._frontends.setting import Setting

Method = Callable[..., Any]
_IDENTITY = "core.bytecode:FunctionIdentity"
_numberings: dict[Setting | None, Iterator[int]] = {}


def change_setting(new: Setting | None) -> None:
    """Numba tells symbols apart by a number that starts from 1 in each process. Its cache on disk can bring those of
    several settings into one process, where equal names would be linked to one body, so each has its own numbers.
    """
    if new == setting.current:
        return
    identity = find(_IDENTITY)
    _numberings[setting.current] = identity._unique_ids
    identity._unique_ids = _numberings.get(new) or itertools.count(int(digest(new)[:8], 16) << 30 if new else 1)
    cpu_target.target_context.cached_internal_func.clear()
    setting.current = new


def _note_setting(create_library: Method, *arguments: Any, **options: Any) -> Any:
    library = create_library(*arguments, **options)
    setting.of_library[library] = setting.current
    return library


def _renew_callee(get_call_type: Method, callee: Any, *arguments: Any) -> Any:
    """Compile a stale function again for its new caller. This covers `@overload`, whose bodies are such functions.

    Calls from Python go through a table of their own, and keep the old code.
    """
    signature, dispatcher = get_call_type(callee, *arguments), callee.dispatcher
    if signature and isinstance(dispatcher, CPUDispatcher):
        old = dispatcher.overloads[signature.args]
        if is_stale(old.library) and not old.objectmode:
            result = None if isinstance(signature.return_type, Generator) else signature.return_type
            with global_compiler_lock, dispatcher._compiling_counter:
                dispatcher.overloads[signature.args] = dispatcher._compiler.compile(signature.args, result)
    return signature


def _renew_ufunc(find_ewise_function: Method, ufunc: Any, types: Any) -> Any:
    """The same, for a function made by `vectorize` or `guvectorize` that compiled code calls."""
    signature, old = find_ewise_function(ufunc, types)
    if old is None or old.objectmode or not is_stale(old.library):
        return signature, old
    dispatcher, libraries = ufunc._dispatcher, ufunc._lower_me.libs
    new = dispatcher.compile(signature)
    dict.__setitem__(dispatcher.overloads, signature, new)  # its own dictionary refuses a second value
    libraries[:] = [library for library in libraries if library is not old.library] + [new.library]
    return signature, new


def _key_by_setting(magic_tuple: Method, codegen: Any) -> Any:
    """This is part of every key on disk. Stock Numba's keys stay as they are, and it can read an index with ours."""
    return (*magic_tuple(codegen), f"nolibm {digest(setting.current)}") if setting.current else magic_tuple(codegen)


def _name_by_setting(data_name: Method, index: Any, number: int) -> Any:
    """Otherwise two processes that save at the same moment could write one file."""
    name = data_name(index, number)
    return name.replace(".nbc", f".{digest(setting.current)}.nbc") if setting.current else name


def _save_unless_mixed(save_overload: Method, cache: Any, signature: Any, compiled: Any) -> None:
    """An extension may link a library that it has kept from another setting. The result then fits no key."""
    library = getattr(compiled, "library", compiled)
    if not isinstance(library, find("core.codegen:JITCodeLibrary")) or not _is_mixed(library):
        save_overload(cache, signature, compiled)


def _is_mixed(library: Any) -> bool:
    seen, waiting = {rtsys.library}, [library]  # that one only manages memory
    while waiting:
        if (library := waiting.pop()) not in seen:
            if is_stale(library):
                return True
            seen.add(library)
            waiting += library._linking_libraries
    return False


def _wrap_without_cache(build: Method, wrapper: Any) -> Any:
    """A gufunc that meets a new type wraps its older loops again. A wrapper on disk would not fit a stale one."""
    if _is_mixed(wrapper.library):
        wrapper.cache = NullCache()
    return build(wrapper)


EXTENSIONS: dict[str, Method] = {
    "core.codegen:JITCPUCodegen.create_library": _note_setting,
    "core.types:Dispatcher.get_call_type": _renew_callee,
    "np.ufunc.dufunc:DUFunc.find_ewise_function": _renew_ufunc,
    "np.ufunc.gufunc:GUFunc.find_ewise_function": _renew_ufunc,
    "core.codegen:JITCPUCodegen.magic_tuple": _key_by_setting,
    "core.caching:IndexDataCacheFile._data_name": _name_by_setting,
    "core.caching:Cache.save_overload": _save_unless_mixed,
    "np.ufunc.wrappers:_GufuncWrapper.build": _wrap_without_cache,
}
ALSO_NEEDED = [f"{_IDENTITY}._unique_ids", "core.registry:cpu_target.target_context.cached_internal_func"]
