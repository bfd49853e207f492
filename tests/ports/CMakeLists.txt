# The tests of the core and of runeline::io as one program, for other compilers and systems.
include(../common.cmake)

option(RUNELINE_PORT_WHOLE_SUITE "Build all of those tests, and not a short selection" OFF)
set(sources cpu/instruction_sets_test.cpp cpu/integer_test.cpp cpu/device_test.cpp train/loader_test.cpp
    nn/runner_test.cpp io/files_test.cpp io/model_file_test.cpp)
if(RUNELINE_PORT_WHOLE_SUITE)
    list(APPEND sources ${runeline_kernels_tests} ${runeline_networks_tests} ${runeline_decoding_tests}
        ${runeline_io_tests})
    list(REMOVE_DUPLICATES sources)
endif()
runeline_join_sources(joined.cpp ${sources})
runeline_add_program(runeline_port_tests
    SOURCES ${CMAKE_CURRENT_BINARY_DIR}/joined.cpp ../main.cpp ../support/heap_counter.cpp
    LINK runeline_test_support runeline::io)
runeline_skip_optimising(../main.cpp)
if(WIN32)
    target_sources(runeline_port_tests PRIVATE windows_headers_test.cpp)
endif()
target_compile_definitions(runeline_port_tests PRIVATE RUNELINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    $<$<NOT:$<BOOL:${RUNELINE_PORT_WHOLE_SUITE}>>:RUNELINE_FEW_CASES>)
