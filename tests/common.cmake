# What every test program shares.
find_package(doctest REQUIRED)

option(RUNELINE_FEW_CASES "Run a fifth of the seeded cases, as under an emulator or the sanitizers" OFF)

if(NOT TARGET runeline_test_support)
    add_library(runeline_test_support INTERFACE)
    target_include_directories(runeline_test_support INTERFACE ${CMAKE_CURRENT_LIST_DIR})
    target_link_libraries(runeline_test_support INTERFACE doctest::doctest runeline::runeline)
    target_compile_definitions(runeline_test_support INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
        $<$<BOOL:${RUNELINE_FEW_CASES}>:RUNELINE_FEW_CASES>)
endif()

# A suite that this machine cannot run has no test left, which CTest then reports as skipped.
function(runeline_add_suite name program)
    add_test(NAME ${name} COMMAND ${program} ${ARGN})
    set_tests_properties(${name} PROPERTIES
        SKIP_REGULAR_EXPRESSION "test cases: +0 \\|"
        ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1)
endfunction()

# For a target or a source file that takes longer to optimise than it ever runs. The library's own code stays optimised.
function(runeline_skip_optimising name)
    if(TARGET ${name})
        target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
    else()
        set_source_files_properties(${name} PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
    endif()
endfunction()

# Writes one source file that includes the others, so that the kernels are compiled once for all of them.
function(runeline_join_sources output)
    list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n")
    string(JOIN "" text ${ARGN})
    file(CONFIGURE OUTPUT ${output} CONTENT "${text}")
endfunction()

# These are built by nvcc, and by the host compiler over the SIMT layer.
set(runeline_cuda_tests cuda/kernels_test.cu cuda/device_test.cu cuda/frames_test.cu cuda/memory_test.cu
    cuda/fusion_test.cu cuda/half_test.cu cuda/graph_test.cu)

# These need no more than runeline::io.
set(runeline_kernels_tests cpu/instruction_sets_test.cpp cpu/integer_test.cpp cpu/device_test.cpp ctc/loss_test.cpp
    core/core_test.cpp memory/memory_test.cpp memory/placement_test.cpp text/text_test.cpp train/loader_test.cpp io/csv_test.cpp)
set(runeline_networks_tests nn/layers_test.cpp nn/runner_test.cpp nn/memory_limit_test.cpp nn/footprint_test.cpp
    program/passes_test.cpp nn/own_device_test.cpp nn/match_weights_test.cpp train/trainer_test.cpp train/team_test.cpp)
set(runeline_decoding_tests ctc/decoder_test.cpp ctc/scorer_test.cpp ctc/stream_test.cpp ctc/known_answers_test.cpp
    ctc/default_scorers_test.cpp ctc/transcript_test.cpp text/spelling_test.cpp io/word_list_file_test.cpp
    io/alphabet_file_test.cpp io/ngram_file_test.cpp io/kenlm_test.cpp io/subtitles_test.cpp
    ctc/long_alignment_test.cpp)
set(runeline_io_tests io/files_test.cpp io/model_file_test.cpp io/caffemodel_test.cpp io/checkpoint_test.cpp
    models/detector_test.cpp io/onnx_test.cpp io/typed_graph_test.cpp models/pictures_test.cpp
    models/quantize_test.cpp io/graph_training_test.cpp)
