// The Cuda device with the cuDNN engine and all of its operations.
#pragma once

#include "runeline/cuda/detail/operations.cuh"
#include "runeline/cudnn/detail/convolution.cuh"
#include "runeline/cudnn/detail/depthwise.cuh"
#include "runeline/cudnn/detail/normalization.cuh"
#include "runeline/cudnn/detail/pooling.cuh"
