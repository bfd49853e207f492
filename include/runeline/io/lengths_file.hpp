// Reads the frame counts that go with a batch of scores.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "runeline/core/error.hpp"

namespace runeline {

/// Reads whole numbers from a .npy array, or from text in which white space, commas or semicolons part them.
/// @throws FileError
std::vector<std::int32_t> read_lengths(const std::filesystem::path& path);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/lengths_file.ipp"
#endif
