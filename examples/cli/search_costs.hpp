// What each search setting costs on some scores, beside one read of them.
#pragma once

#include "backend.hpp"
#include "runeline/io/score_file.hpp"
#include "search_flags.hpp"

namespace cli {

/// Times the search that the flags ask for, and others around it, for about `seconds` together.
void print_search_costs(const runeline::ScoreFile& scores, const SearchFlags& flags, Backend& backend, double seconds,
                        bool json);

}  // namespace cli
