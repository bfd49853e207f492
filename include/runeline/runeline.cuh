// Everything in runeline.hpp, and the CUDA device. Its cuDNN engine comes too where the headers for it are found.
#pragma once

#include "runeline/cuda/detail/operations.cuh"
#include "runeline/runeline.hpp"

// Define RUNELINE_NO_CUDNN where the headers that are found belong to another toolkit.
#if !defined(RUNELINE_NO_CUDNN) && __has_include(<cudnn_version.h>) && __has_include(<cublas_v2.h>)
#include <cudnn_version.h>
#if CUDNN_MAJOR >= 9
#define RUNELINE_HAS_CUDNN 1
#include "runeline/cudnn/detail/operations.cuh"
#endif
#endif
