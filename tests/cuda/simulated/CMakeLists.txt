# The CUDA tests under the host compiler. They need no toolkit and no GPU.
find_package(Boost REQUIRED COMPONENTS context)

set(layer ${PROJECT_SOURCE_DIR}/tests/support/simt)
add_library(runeline_simt INTERFACE)
target_include_directories(runeline_simt INTERFACE ${layer})
target_compile_definitions(runeline_simt INTERFACE RUNELINE_HOST_SIMT)
# Kernels read floats as packs of four, which nvcc allows.
target_compile_options(runeline_simt INTERFACE -Wno-unknown-pragmas -fno-strict-aliasing)

runeline_join_sources(joined_tests.cpp ${runeline_cuda_tests} cuda/cudnn_test.cu cuda/training_run.cpp
    cuda/simulated/diagnosis_test.cpp cuda/simulated/traffic_test.cpp cuda/simulated/ranks_test.cpp
    cuda/simulated/fallback_test.cpp cuda/simulated/reading_test.cpp)
runeline_join_sources(joined_layer.cpp threads.cpp tensor_cores.cpp runtime.cpp graphs.cpp
    cudnn_objects.cpp cudnn_windows.cpp cudnn_normalization.cpp cublas.cpp)
runeline_add_program(runeline_simt_tests
    SOURCES ${CMAKE_CURRENT_BINARY_DIR}/joined_tests.cpp ${CMAKE_CURRENT_BINARY_DIR}/joined_layer.cpp main.cpp
        ../../support/heap_counter.cpp
    LINK runeline_test_support runeline_simt runeline_library runeline::data Boost::context ${CMAKE_DL_LIBS})
runeline_skip_optimising(main.cpp)
target_compile_definitions(runeline_simt_tests PRIVATE RUNELINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The engine finds the stand-ins for cuDNN and cuBLAS by name, in the program itself.
set_target_properties(runeline_simt_tests PROPERTIES ENABLE_EXPORTS ON)
runeline_add_suite(simt runeline_simt_tests --test-suite-exclude=large
    $<$<NOT:$<BOOL:${RUNELINE_FEW_CASES}>>:--every-kernel>)
runeline_add_suite(simt-large runeline_simt_tests --test-suite=large)
set_tests_properties(simt PROPERTIES COST 100)
