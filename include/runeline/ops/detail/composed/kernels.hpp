// The kernels that are written once for the library's devices.
#pragma once

#include "runeline/ops/detail/composed/attention.hpp"
#include "runeline/ops/detail/composed/excitation.hpp"
#include "runeline/ops/detail/composed/normalization.hpp"
#include "runeline/ops/detail/composed/sequential.hpp"
#include "runeline/ops/detail/composed/strided_gradients.hpp"
#include "runeline/ops/detail/composed/transposed_convolution.hpp"
#include "runeline/ops/detail/composed/upsampling.hpp"
