// Counts the test program's heap allocations.
#pragma once

#include <cstddef>

namespace support {

/// The calls of any `operator new` so far, on all threads.
std::size_t heap_allocations();

/// The bytes that they asked for.
std::size_t heap_bytes();

/// Those of them that are not yet deleted.
std::size_t live_heap_blocks();

/// Makes one of the next allocations fail, counted from 1; 0 for none.
void fail_heap_allocation(std::size_t position);

}  // namespace support
