# The CUDA tests under nvcc. The suites that need a GPU are reported as skipped without one.
include(../common.cmake)
if(NOT runeline_io_FOUND)
    message(FATAL_ERROR "The CUDA tests need ${runeline_io_MISSING}.")
endif()

set(sources ${runeline_cuda_tests} cuda/full_size_test.cu cuda/detector_test.cu)
if(runeline_cudnn_FOUND)
    list(APPEND sources cuda/cudnn_test.cu cuda/cudnn_library_test.cu)
endif()
if(runeline_nccl_FOUND)
    list(APPEND sources cuda/nccl_test.cu)
endif()
runeline_join_sources(joined_tests.cu ${sources})
runeline_add_program(runeline_cuda_tests
    SOURCES ${CMAKE_CURRENT_BINARY_DIR}/joined_tests.cu training_run.cpp ../main.cpp
    LINK runeline_test_support runeline_library runeline::io $<TARGET_NAME_IF_EXISTS:runeline::nccl>)
runeline_skip_optimising(../main.cpp)
runeline_use_cuda(runeline_cuda_tests)

foreach(suite cuda cuda-tf32 cuda-half cuda-full-size cuda-detector cuda-graph-memory
        cudnn cudnn-tf32 cudnn-half cudnn-library nccl)
    runeline_add_suite(${suite} runeline_cuda_tests --test-suite=${suite})
endforeach()
