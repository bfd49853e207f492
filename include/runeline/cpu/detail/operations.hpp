// The Cpu device with its kernels, unless `runeline::compiled` holds those.
#pragma once

#include "runeline/cpu/detail/ops/import_batch.hpp"

#ifndef RUNELINE_COMPILED
#include "runeline/cpu/detail/kernels.hpp"
#endif
