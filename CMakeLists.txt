cmake_minimum_required(VERSION 3.22)

file(STRINGS include/runeline/core/version.hpp version_lines REGEX "int version_")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers "." version)
project(runeline VERSION ${version} DESCRIPTION "Header-only text recognition and CTC decoding" LANGUAGES CXX)

option(RUNELINE_BUILD_TOOL "Build the runeline tool" ${PROJECT_IS_TOP_LEVEL})
option(RUNELINE_BUILD_EXAMPLES "Build the examples" OFF)
option(RUNELINE_BUILD_TESTS "Build the tests" OFF)
option(RUNELINE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(RUNELINE_CUDA "Give the tool the CUDA devices" OFF)
option(RUNELINE_MPI "Let the tool train under mpirun, if MPI is found" ON)
option(RUNELINE_BUILD_CUDA_TESTS "Build the CUDA tests and benchmark with nvcc; they need no image library" OFF)
option(RUNELINE_BUILD_PORT_TESTS "Build one program of tests that needs no more than runeline::io" OFF)
option(RUNELINE_BUILD_PYTHON "Build the Python package's extension module, as pip does" OFF)
option(RUNELINE_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})

if(RUNELINE_CUDA OR RUNELINE_BUILD_CUDA_TESTS)
    enable_language(CUDA)
endif()

include(GNUInstallDirs)
include(cmake/runeline-components.cmake)

add_library(runeline INTERFACE)
add_library(runeline::runeline ALIAS runeline)
target_include_directories(runeline INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(runeline INTERFACE cxx_std_20)
find_package(Threads REQUIRED)
target_link_libraries(runeline INTERFACE Threads::Threads)
# Every target reaches these through the core, so all of a program's files agree on the macros that they define.
target_link_libraries(runeline INTERFACE $<TARGET_NAME_IF_EXISTS:runeline::optional_core>)
# MinGW's GCC spills vectors with aligned moves, to a stack that it cannot align. Large files also pass the format's
# limit on sections, there and in MSVC.
target_compile_options(runeline INTERFACE
    "$<$<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wa,-muse-unaligned-vector-move;-Wa,-mbig-obj>"
    "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj;/utf-8>")

runeline_add_components()
set(runeline_BUILTIN_MODEL ${PROJECT_SOURCE_DIR}/examples/data/latin.safetensors CACHE INTERNAL "")
set(runeline_BUILTIN_FINDER ${PROJECT_SOURCE_DIR}/examples/data/lines.safetensors CACHE INTERNAL "")

if(RUNELINE_BUILD_TOOL OR RUNELINE_BUILD_EXAMPLES OR RUNELINE_BUILD_TESTS OR RUNELINE_BUILD_BENCHMARKS)
    if(NOT runeline_data_FOUND)
        message(FATAL_ERROR "The tool, examples, tests and benchmarks need ${runeline_data_MISSING}. Install what is "
            "missing, or pass -DRUNELINE_BUILD_TOOL=OFF for the headers alone.")
    endif()
endif()
include(cmake/own-targets.cmake)
if(RUNELINE_BUILD_TOOL OR RUNELINE_BUILD_TESTS)
    add_subdirectory(examples/cli)
endif()
if(RUNELINE_BUILD_EXAMPLES OR RUNELINE_BUILD_TESTS)
    add_subdirectory(examples)
endif()
if(RUNELINE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(RUNELINE_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
endif()
if(RUNELINE_BUILD_CUDA_TESTS)
    enable_testing()
    add_subdirectory(tests/cuda)
    add_subdirectory(benchmarks/cuda)
endif()
if(RUNELINE_BUILD_PORT_TESTS)
    add_subdirectory(tests/ports)
endif()
if(RUNELINE_BUILD_PYTHON)
    add_subdirectory(python)
endif()
if(RUNELINE_INSTALL)
    include(cmake/install.cmake)
endif()
