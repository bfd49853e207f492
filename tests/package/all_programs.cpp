// The small programs in one file, so that clang-tidy goes through the library's headers once for them. It is not built.
//
// Whatever they include comes first, since most are then read inside a namespace.
#include <benchmark/benchmark.h>

#include <chrono>

#include "benchmarks/peers/measuring.hpp"
#include "benchmarks/score_workloads.hpp"
#include "runeline/cpu/read_once.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/models/blueprint_file.hpp"
#include "support/heap_counter.hpp"
#include "support/lifetimes.hpp"
#include "tests/fuzz/target.cpp"
#include "tests/package/examples.cpp"

namespace decoding_benchmarks {
#include "benchmarks/decoding.cpp"
}
namespace network_benchmarks {
#include "benchmarks/networks.cpp"
}
namespace crnn_peer {
#include "benchmarks/peers/crnn_peer.cpp"
}
namespace file_peer {
#include "benchmarks/peers/file_peer.cpp"
}
namespace memory_peer {
#include "benchmarks/peers/memory_peer.cpp"
}
namespace onnx_peer {
#include "benchmarks/peers/onnx_peer.cpp"
}
namespace speed_peer {
#include "benchmarks/peers/speed_peer.cpp"
}
namespace peak_share {
#include "benchmarks/peak_share.cpp"
}
namespace decode_with_model {
#include "examples/decode_with_model.cpp"
}
namespace train_and_decode {
#include "examples/train_and_decode.cpp"
}
