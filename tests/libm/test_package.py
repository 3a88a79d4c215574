"""The CMake project, built, installed and used as its README says."""

import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from emit.cases import program, run
from libm import test_kernels
from libm.builds import HERE, WARNINGS, driver, folder, linked, needs_x86_linux, signature
from selection import EVERYTHING, slow

from nolibm._codegen.libm.kernels import STANDARDS
from nolibm._codegen.libm.names import choose_names
from nolibm._frontends.emit.package import emit_package

pytestmark = needs_x86_linux
# Among them are one that is new in C23, one that Windows imports from a DLL, and some that need another's file.
FUNCTIONS = ("all",) if EVERYTHING else ("sin", "rsqrtf", "logp1", "ilogb", "cabsf", "catanf")
CALLER = """cmake_minimum_required(VERSION 3.16)
project(caller C)
find_package(nolibm 0.1 REQUIRED)
foreach(kind static shared)
    add_executable(${kind} hashes.c)
    target_link_libraries(${kind} nolibm::${kind} m)
endforeach()
"""
# Visual Studio's headers and libraries cannot be had on Linux, so this header and mingw's libraries stand in.
ERRNO = """__declspec(dllimport) int *__cdecl _errno(void);
#define errno (*_errno())
#define EDOM 33
#define ERANGE 34
"""
MINGW = ("-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc")


@cache
def package(functions=FUNCTIONS):
    place = folder() / "package"
    emit_package(place, list(functions), None, "libm", None, "nolibm")
    return place


def built(source, *options):
    place = folder()
    run(program("cmake"), "-S", source, "-B", place, *options)
    run("sh", "-c", f"cmake --build {place} >&2")
    return place


@cache
def installed(*options, functions=FUNCTIONS):
    """The installation is moved afterwards, so that no file can rely on its place."""
    prefix = folder() / "first"
    run("cmake", "--install", built(package(functions), "-DCMAKE_INSTALL_LIBDIR=lib", *options), "--prefix", prefix)
    return prefix.rename(prefix.with_name("moved"))


def native():
    """The flags of an enclosing project must change nothing."""
    return installed(f"-DCMAKE_C_FLAGS=-Ofast -flto {' '.join(WARNINGS)}")


def pkg_config(prefix):
    paths = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    return run(program("pkg-config"), "--cflags", "--libs", "nolibm", env=paths).stdout.decode().split()


@cache
def caller():
    """A project whose programs print a hash for each function of reals and complex numbers, in each direction."""
    place = folder()
    calls = [
        f"HASH({name}, {', '.join(('zw' if 'z' in signature(name)[1] else 'abc')[: len(signature(name)[1])])})"
        for name in choose_names(list(FUNCTIONS), None)
        if re.fullmatch("[dfzi] (d+|f+|z+) .", " ".join(signature(name))) and not name.startswith("_")
    ]
    (place / "calls.h").write_text("\n".join(calls))
    (place / "hashes.c").write_text((HERE / "hashes.c").read_text())
    (place / "CMakeLists.txt").write_text(CALLER)
    return place


@cache
def native_hashes():
    return run(built(caller(), f"-DCMAKE_PREFIX_PATH={native()}") / "static").stdout.split()


def test_it_gives_pythons_bits_without_fma_on_every_processor():
    functions = tuple(STANDARDS) if EVERYTHING else FUNCTIONS[:2]
    calls = driver(functions, native() / "lib" / "libnolibm.a", test_kernels.ISAS)
    test_kernels.assert_as_c_requires(calls, functions, 1, "standard without fma")
    test_kernels.assert_vectors_match_scalars(calls, functions, test_kernels.ISAS)
    test_kernels.assert_as_c_requires(
        calls.under("qemu-x86_64", "-cpu", "Nehalem"), functions, 1, "standard without fma"
    )


def test_cmake_and_pkg_config_find_it():
    library = native() / "lib"
    shared = linked("gcc", caller() / "hashes.c", *pkg_config(native()), "-lm", f"-Wl,-rpath,{library}")
    assert b"libnolibm.so.1\0" in shared.read_bytes()
    assert run(shared).stdout.split() == native_hashes()
    assert run(linked("gcc", "-static", caller() / "hashes.c", *pkg_config(native()), "-lm")).stdout.split() == (
        native_hashes()
    )


def test_a_static_link_takes_only_what_is_used():
    source = folder() / "main.c"
    source.write_text("#include <math.h>\nint main(int n, char **v) { return sin(n) < 0.8; }")
    run(only_sin := linked("gcc", source, native() / "lib" / "libnolibm.a"))
    assert only_sin.stat().st_size < 200_000
    assert b"nolibm_sin_edge" in only_sin.read_bytes() and b"rsqrt" not in only_sin.read_bytes()


@slow
def test_std_complex_has_one_hash_with_and_without_glibcs_fma():
    prefix = native() if EVERYTHING else installed(functions=("cexp", "clog", "cabs", "carg", "atan2"))
    flags = ["-O2", *["-DEVERYTHING"] * EVERYTHING, HERE / "std_complex.cpp"]
    without_fma = os.environ | {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX2_Usable,-FMA_Usable"}

    def hashes(built):
        return {run(built, env=env).stdout for env in (None, without_fma)}

    if len(hashes(linked("g++", *flags))) == 1:
        pytest.skip("this C library's own results do not change")
    assert len(hashes(linked("g++", *flags, *pkg_config(prefix), f"-Wl,-rpath,{prefix}/lib"))) == 1


def under_wine(executable, prefix):
    wine = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml=", "WINEPATH": f"Z:{prefix}/bin"}
    wine["WINEPREFIX"] = os.environ.get("WINEPREFIX") or str(caller() / "wine")
    return run(program("wine"), executable, env=os.environ | wine, input=b"").stdout.split()


@slow
def test_mingw_gives_the_same_bits_under_wine():
    program("wine"), program("x86_64-w64-mingw32-gcc")
    prefix = installed(*MINGW, f"-DCMAKE_C_FLAGS={' '.join(WARNINGS)}")
    programs = built(caller(), *MINGW, f"-DCMAKE_PREFIX_PATH={prefix}")
    for kind in ("static", "shared"):
        assert under_wine(programs / f"{kind}.exe", prefix) == native_hashes()


@slow
def test_clang_cl_gives_the_same_bits_under_wine():
    program("wine"), program("x86_64-w64-mingw32-gcc")
    tools, libraries = folder(), "/usr/x86_64-w64-mingw32/lib"
    (tools / "clang-cl").symlink_to(program("clang-19"))
    (tools / "errno.h").write_text(ERRNO)
    (tools / "used.c").write_text("int _fltused;")
    run(tools / "clang-cl", "/c", "/Zl", "used.c", cwd=tools)
    prefix = installed(
        "-DCMAKE_SYSTEM_NAME=Windows",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
        f"-DCMAKE_C_COMPILER={tools}/clang-cl",
        f"-DCMAKE_C_FLAGS=/imsvc{tools} /W4 /WX /Zl",
        f"-DCMAKE_C_STANDARD_LIBRARIES={tools}/used.obj {libraries}/libucrtbase.a {libraries}/libntdll.a",
        "-DCMAKE_SHARED_LINKER_FLAGS=/noentry /manifest:no",
        *(f"-DCMAKE_{tool}={program(name)}" for tool, name in (("LINKER", "lld-link-19"), ("AR", "llvm-lib-19"))),
    )
    for library in ("libnolibm.lib", "nolibm.lib"):
        words = [f"-I{prefix}/include", "-fno-builtin", caller() / "hashes.c", prefix / "lib" / library, "-lntdll"]
        run("x86_64-w64-mingw32-gcc", *words, "-o", tools / "hashes.exe")
        assert under_wine(tools / "hashes.exe", prefix) == native_hashes()


@slow
@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_it_builds_for_macos(arch):
    if not (zig := find_spec("ziglang")):
        pytest.skip("the ziglang package, which has macOS's headers, is not installed")
    system, stubs = Path(zig.origin).parent / "lib" / "libc", folder()
    text = (system / "darwin" / "libSystem.tbd").read_text()
    for name in ("libSystem.tbd", "libm.tbd"):  # without the processors that lld 19 does not know
        (stubs / name).write_text(re.sub(r",\s*arm64e\.[\w-]+", "", text))
    (stubs / "on_a_mac.cmake").write_text('set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG "-Wl,-rpath,")')
    options = (
        "-DCMAKE_SYSTEM_NAME=Darwin",
        f"-DCMAKE_USER_MAKE_RULES_OVERRIDE={stubs}/on_a_mac.cmake",
        f"-DCMAKE_C_COMPILER={program('clang-19')}",
        f"-DCMAKE_C_COMPILER_TARGET={arch}-apple-macos13",
        f"-DCMAKE_C_FLAGS=-isystem {system}/include/any-darwin-any -Wall -Wextra -Werror -Wno-absolute-value",
        f"-DCMAKE_INSTALL_NAME_TOOL={program('llvm-install-name-tool-19')}",
        *(f"-DCMAKE_{kind}_LINKER_FLAGS=-fuse-ld=lld -L{stubs}" for kind in ("EXE", "SHARED")),
    )
    prefix = installed(*options)
    programs = built(caller(), *options, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert b"@rpath/libnolibm.1.dylib" in (programs / "shared").read_bytes()
    assert b"_nolibm_sin_edge" in (programs / "static").read_bytes()
