include(common.cmake)
find_file(RUNELINE_TEST_FONT DejaVuSans.ttf PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu TTF)

add_library(runeline_test_main OBJECT main.cpp support/heap_counter.cpp)
runeline_skip_optimising(runeline_test_main)
target_link_libraries(runeline_test_main PUBLIC runeline_test_support)
target_compile_definitions(runeline_test_main PUBLIC
    RUNELINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    RUNELINE_TEST_FONT="${RUNELINE_TEST_FONT}")

# The files parse the same headers, so they are joined into a few groups.
set(kernels_sources ${runeline_kernels_tests})
set(networks_sources ${runeline_networks_tests})
set(decoding_sources ${runeline_decoding_tests})
set(files_sources ${runeline_io_tests} io/image_file_test.cpp data/set_reader_test.cpp data/data_test.cpp
    data/label_forms_test.cpp data/label_order_test.cpp models/models_test.cpp models/pages_test.cpp
    fuzz/mutation_test.cpp)
# These spend their time in the naive references, so they alone are optimised. They come first, since the linker keeps
# the first copy of an inline function.
set(references_sources cpu/instruction_sets_test.cpp cpu/integer_test.cpp ctc/loss_test.cpp ctc/decoder_test.cpp
    ctc/scorer_test.cpp ctc/stream_test.cpp io/ngram_file_test.cpp nn/layers_test.cpp)
foreach(group kernels networks files decoding)
    list(REMOVE_ITEM ${group}_sources ${references_sources})
    set(name ${group})
    if("tests" IN_LIST RUNELINE_IN_ONE_GROUP)
        set(name all)
    endif()
    set_source_files_properties(${${group}_sources} PROPERTIES UNITY_GROUP ${name})
endforeach()
runeline_join_sources(references.cpp ${references_sources})
add_library(runeline_reference_tests OBJECT ${CMAKE_CURRENT_BINARY_DIR}/references.cpp)
target_link_libraries(runeline_reference_tests PRIVATE runeline_test_main runeline_library runeline::data)
runeline_add_warnings(runeline_reference_tests)
runeline_add_program(runeline_tests
    SOURCES $<TARGET_OBJECTS:runeline_reference_tests>
        ${decoding_sources} ${files_sources} ${networks_sources} ${kernels_sources}
    LINK runeline_test_main runeline_library runeline::data)
set_target_properties(runeline_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
runeline_skip_optimising(runeline_tests)
# Under AddressSanitizer, GCC 12 warns wrongly inside <regex>.
target_compile_options(runeline_reference_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

set(suites baseline avx2 avx512 font public-data large)
foreach(suite IN LISTS suites)
    runeline_add_suite(${suite} runeline_tests --test-suite=${suite})
endforeach()
list(JOIN suites "," suite_list)
runeline_add_suite(unit runeline_tests --test-suite-exclude=${suite_list})

# Plain arrays stand in for every vector width, so the 16-lane paths run on any machine.
option(RUNELINE_TEST_PLAIN_VECTORS "Also test the kernels built from plain arrays" ON)
if(RUNELINE_TEST_PLAIN_VECTORS)
    runeline_add_program(runeline_plain_tests SOURCES cpu/instruction_sets_test.cpp LINK runeline_test_main)
    target_compile_definitions(runeline_plain_tests PRIVATE RUNELINE_PLAIN_VECTORS)
    runeline_add_suite(plain-vectors runeline_plain_tests --test-suite=baseline,avx512)
endif()

runeline_add_program(runeline_examples SOURCES package/examples.cpp LINK runeline_library runeline::data sndfile)
runeline_skip_optimising(runeline_examples)
target_include_directories(runeline_examples PRIVATE ${PROJECT_SOURCE_DIR}/examples)

add_subdirectory(cuda/simulated)

option(RUNELINE_BUILD_FUZZER "Add the target runeline_fuzz, which needs Clang" OFF)
if(RUNELINE_BUILD_FUZZER)
    runeline_add_program(runeline_fuzz SOURCES fuzz/target.cpp LINK runeline_test_support runeline::data)
    target_compile_options(runeline_fuzz PRIVATE -fsanitize=fuzzer)
    target_link_options(runeline_fuzz PRIVATE -fsanitize=fuzzer)
endif()

# For scripts/lint: each public header in a file of its own, and programs that are built elsewhere, for clang-tidy.
option(RUNELINE_CHECK_HEADERS "Add the target runeline_headers, which compiles each public header alone" OFF)
if(RUNELINE_CHECK_HEADERS)
    add_library(runeline_headers OBJECT)
    target_link_libraries(runeline_headers PRIVATE runeline::data runeline::mpi runeline_simt)
    target_compile_options(runeline_headers PRIVATE -fsyntax-only)
    file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*)
    list(FILTER headers EXCLUDE REGEX "/detail/")
    foreach(header IN LISTS headers)
        # A header with definitions of its own is checked header-only, and the others as the quicker way has them.
        file(STRINGS ${PROJECT_SOURCE_DIR}/include/${header} definitions REGEX "^#include .*[.]ipp")
        set(mode "#define RUNELINE_COMPILED\n")
        if(definitions)
            set(mode "")
        endif()
        file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "${mode}#include <${header}>\n")
        target_sources(runeline_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
    endforeach()

    runeline_add_program(runeline_consumer
        SOURCES package/consumer/main.cpp package/consumer/reading.cpp
        LINK runeline_library runeline::io runeline::image)
    target_compile_definitions(runeline_consumer PRIVATE MODEL="${runeline_BUILTIN_MODEL}")
    add_library(runeline_all_programs OBJECT package/all_programs.cpp)
    target_link_libraries(runeline_all_programs PRIVATE runeline_test_support runeline_library runeline::data)
    target_include_directories(runeline_all_programs PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples)
    runeline_add_warnings(runeline_all_programs)
    runeline_join_sources(for_nvcc.cpp
        ${PROJECT_SOURCE_DIR}/examples/cli/gpu_backend.cu ${PROJECT_SOURCE_DIR}/benchmarks/cuda/main.cu
        cuda/full_size_test.cu cuda/detector_test.cu cuda/nccl_test.cu gpu/every_kernel.cu)
    runeline_add_program(runeline_for_nvcc
        SOURCES ${CMAKE_CURRENT_BINARY_DIR}/for_nvcc.cpp
        LINK runeline_test_support runeline_simt runeline_library runeline::data)
    target_compile_definitions(runeline_for_nvcc PRIVATE RUNELINE_TOOL_HAS_NCCL)
    set_target_properties(runeline_consumer PROPERTIES UNITY_BUILD ON)
endif()
