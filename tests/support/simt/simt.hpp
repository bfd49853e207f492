// The host SIMT layer: runs the library's kernels under the host compiler, with a fiber for each CUDA thread.
//
// This folder stands in for the CUDA, cuDNN and cuBLAS headers, which brings the .cuh files under the sanitizers and
// the linter on any machine. Blocks run one after another, work is done at once unless it is captured, and device
// memory is host memory.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace simt {

inline constexpr std::size_t lanes = 32;

/// Runs `kernel` as each thread of each block. Ends the process if some threads wait for others that never come.
void run_grid(unsigned blocks, unsigned threads, const std::function<void()>& kernel);

/// A barrier for the threads of the block that have not returned. Tells whether any of them passed true.
bool wait_for_block(bool vote);

using LaneBytes = std::array<std::byte, 32>;
using WarpBytes = std::array<LaneBytes, lanes>;

/// A barrier for a whole warp. The result holds what each lane passed, and lasts until the lane's next exchange.
/// The last lane to arrive first calls `finish`, if there is one, which does the whole warp's work at once.
const WarpBytes& exchange_bytes(const LaneBytes& own, void (*finish)(const WarpBytes&) = nullptr);

template <class T>
class Exchange {
public:
    static_assert(sizeof(T) <= sizeof(LaneBytes));

    explicit Exchange(const T& own, void (*finish)(const WarpBytes&) = nullptr) {
        LaneBytes bytes{};
        std::memcpy(bytes.data(), &own, sizeof(T));
        all_ = &exchange_bytes(bytes, finish);
    }

    explicit Exchange(const WarpBytes* all) : all_(all) {}

    T operator[](std::size_t lane) const {
        T value{};
        std::memcpy(&value, (*all_)[lane].data(), sizeof(T));
        return value;
    }

private:
    const WarpBytes* all_;
};

/// PTX's cvt.rna.tf32.f32.
float round_to_tf32(float value);

/// PTX's mma.sync.aligned.m16n8k8 for TF32, on a lane's 4 sums, 4 left and 2 right operands.
void multiply_m16n8k8(float* sums, const float* left, const float* right);

/// PTX's ldmatrix.x4: a lane names one row of 16 bytes, and gets 4 pairs of 16-bit elements.
void load_matrices(unsigned* pairs, const void* row, bool transposes);

/// PTX's mma.sync.aligned.m16n8k16 for halves or bfloat16, on a lane's 4 sums, 4 left and 2 right pairs.
void multiply_m16n8k16(float* sums, const unsigned* left, unsigned first_right, unsigned second_right, bool halves);

/// The value of a half's or a bfloat16's bits.
float widen(std::uint16_t bits, bool half);

/// While it is set, every stream is busy, as behind a sum that another rank never joins.
std::atomic<bool>& streams_are_stuck();

/// What the stand-ins pretend to be, and what has been asked of them. Tests change it freely.
struct Machine {
    int driver_version = 13000;
    int devices = 2;
    int capability = 86;
    int compiled_capability = 80;
    std::size_t memory_bytes = std::size_t{1} << 30U;
    /// What `cudaGetDeviceCount`, `cudaSetDevice` and `cudaFuncGetAttributes` return.
    int count_error = 0;
    int start_error = 0;
    int kernel_error = 0;

    std::size_t cudnn_version = 91000;
    std::size_t cudnn_cuda_version = 13000;
    /// What each of cuDNN's convolution algorithms asks for.
    std::size_t cudnn_workspace_bytes = 4096;
    /// What functions of cuDNN and cuBLAS return in place of doing their work, by name.
    std::map<std::string, int> vendor_statuses = {};

    /// Whether a capture fails at its end, as when another thread has waited for the whole GPU.
    bool breaks_captures = false;
    /// What the GPU adds to the address of pinned memory. Only pointers that were asked for have it.
    std::ptrdiff_t pinned_shift = 0;

    int allocations = 0;
    /// Those that the host made itself, and not through a graph.
    int launches = 0;
    int graph_launches = 0;
    /// The kernels that have run, by either way.
    int kernels_run = 0;
    int live_graphs = 0;
    int synchronizations = 0;
    int pageable_uploads = 0;
    std::size_t downloaded_bytes = 0;
    /// The cuDNN and cuBLAS functions that have computed, with " tf32" where that was allowed.
    std::vector<std::string> vendor_calls = {};
};

Machine& machine();

/// The status that a test has set for a function of cuDNN or cuBLAS. Both call success 0.
template <class Status>
Status planted_status(const char* function) {
    const auto found = machine().vendor_statuses.find(function);
    return static_cast<Status>(found == machine().vendor_statuses.end() ? 0 : found->second);
}

/// Returns the flag that the kernel's first launch sets.
bool* register_kernel(const char* mangled_name);

/// The kernels that were compiled into the program and have not run.
std::vector<std::string> idle_kernels();

}  // namespace simt
