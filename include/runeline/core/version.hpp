// The library's version. CMake reads the three numbers from this file.
#pragma once

namespace runeline {

/// The first number of "major.minor.patch".
inline constexpr int version_major = 0;
/// The second number of "major.minor.patch".
inline constexpr int version_minor = 1;
/// The third number of "major.minor.patch".
inline constexpr int version_patch = 0;

}  // namespace runeline
