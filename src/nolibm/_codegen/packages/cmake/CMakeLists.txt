cmake_minimum_required(VERSION 3.16)
include("${CMAKE_CURRENT_LIST_DIR}/contents.cmake")
project(nolibm VERSION ${NOLIBM_VERSION} LANGUAGES C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(MSVC AND NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "nolibm needs gcc, clang or clang-cl. With Visual Studio, configure it with -T ClangCL.")
endif()

# These come after the options of an enclosing project, which must not change a result.
set(own_options -O2 -fno-fast-math -ffp-contract=off -fno-lto)
# A caller's compiler must not fuse the caller's arithmetic, nor work out a function in its own way.
list(TRANSFORM NOLIBM_BUILT_IN PREPEND -fno-builtin- OUTPUT_VARIABLE caller_options)
list(PREPEND caller_options -ffp-contract=off)
list(JOIN caller_options " " NOLIBM_CFLAGS)
if(MSVC)
    list(TRANSFORM own_options PREPEND /clang:)
    list(TRANSFORM caller_options PREPEND /clang:)
endif()

add_library(nolibm_objects OBJECT ${NOLIBM_SOURCES})
target_compile_options(nolibm_objects PRIVATE ${own_options})
set_target_properties(nolibm_objects PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)

foreach(kind static shared)
    string(TOUPPER ${kind} type)
    add_library(nolibm_${kind} ${type} $<TARGET_OBJECTS:nolibm_objects>)
    add_library(nolibm::${kind} ALIAS nolibm_${kind})
    set_target_properties(nolibm_${kind} PROPERTIES OUTPUT_NAME nolibm EXPORT_NAME ${kind})
    target_include_directories(nolibm_${kind} INTERFACE
        "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
    foreach(language C CXX)
        target_compile_options(nolibm_${kind} INTERFACE
            "$<$<COMPILE_LANG_AND_ID:${language},GNU,Clang,AppleClang>:${caller_options}>")
    endforeach()
    target_compile_options(nolibm_${kind} INTERFACE "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-ffp-contract=off>")
endforeach()
set_target_properties(nolibm_shared PROPERTIES SOVERSION 1)
if(NOT MSVC)  # or the linker might add code that makes the whole process flush subnormals
    target_link_options(nolibm_shared PRIVATE ${own_options} -fno-unsafe-math-optimizations)
endif()
if(WIN32)
    target_sources(nolibm_shared PRIVATE src/nolibm.def)
    set_target_properties(nolibm_static PROPERTIES PREFIX lib)  # since nolibm.lib belongs to the DLL
endif()

# pkg-config finds the prefix from its own file's place, so that an installation can be moved.
file(RELATIVE_PATH NOLIBM_TO_HEADERS "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(nolibm.pc.in nolibm.pc @ONLY)
write_basic_package_version_file(nolibm-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS nolibm_static nolibm_shared EXPORT nolibm)
install(FILES include/nolibm.h TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/nolibm.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${PROJECT_BINARY_DIR}/nolibm-config-version.cmake" DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/nolibm")
install(EXPORT nolibm NAMESPACE nolibm:: FILE nolibm-config.cmake DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/nolibm")
