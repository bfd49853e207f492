// libFuzzer's way into one reader. RUNELINE_READER names it, and RUNELINE_SCRATCH the file that holds each input.
#include <cstdlib>

#include "fuzz/readers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
    const char* name = std::getenv("RUNELINE_READER");
    const char* scratch = std::getenv("RUNELINE_SCRATCH");
    runeline::require(name != nullptr && scratch != nullptr, "run this program through scripts/fuzz");
    fuzz::is_refused(fuzz::readers().at(name), scratch, {reinterpret_cast<const char*>(bytes), count});
    return 0;
}
