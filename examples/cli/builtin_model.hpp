// The models that the tool reads with by default. The build makes their definitions from examples/data.
#pragma once

#include <cstddef>
#include <span>

namespace cli {

std::span<const std::byte> builtin_model();
std::span<const std::byte> builtin_finder();

}  // namespace cli
