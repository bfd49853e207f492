// Weights by name, in safetensors files.
#pragma once

#include <filesystem>

#include "runeline/core/file.hpp"
#include "runeline/nn/weights.hpp"

namespace runeline {

/// Every tensor of any safetensors file, as floats, but for complex ones and those of 4 or 6 bits.
/// @throws FileError, or OutOfMemory naming the file.
Weights load_weights(const std::filesystem::path& path);

/// A PyTorch state dict, as a network of the same names takes it: without the "module." and "_orig_mod." that wrappers
/// put before every name, and without batch-norm's counters.
/// @throws FileError
Weights load_state_dict(const std::filesystem::path& path);

/// Writes a plain safetensors file, whole or not at all.
/// @throws FileError
void save_weights(const std::filesystem::path& path, const Weights& weights);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/model/safetensors.ipp"
#endif
