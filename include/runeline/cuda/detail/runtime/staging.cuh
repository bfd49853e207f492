// Uploads through two pinned buffers: the host fills one while the GPU reads the other.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <span>

#include "runeline/cuda/detail/runtime/runtime.cuh"

namespace runeline::detail::gpu {

/// Uploads follow one another in a buffer, so the host waits only if the GPU is a whole buffer behind.
struct Staging {
    static constexpr std::size_t buffer_bytes = std::size_t{4} << 20U;

    std::mutex mutex;
    /// Allocated by the first upload.
    PinnedMemory memory;
    std::array<OwnedEvent, 2> read{make_event(), make_event()};
    std::size_t current = 0;
    std::size_t used = 0;
};

/// One upload to consecutive bytes of the GPU's memory, written in pieces. It ends with `finish`.
class Upload {
public:
    Upload(Staging& staging, int ordinal, cudaStream_t stream, void* target)
        : lock_(staging.mutex),
          current_gpu_(ordinal),
          staging_(staging),
          stream_(stream),
          target_(static_cast<std::byte*>(target)),
          first_(aligned_size(staging.used, 16)) {
        require(!is_capturing(stream),
                "this call cannot be captured in a CUDA graph, since it needs the host at every ",
                "run; capture only a Runner's call");
        staging_.used = first_;
        if (staging_.memory == nullptr) {
            staging_.memory = allocate_pinned(2 * Staging::buffer_bytes);
        }
    }

    /// Room for at least one element and at most `wanted`. The caller fills all of it.
    template <class T>
    std::span<T> take(std::size_t wanted) {
        if (Staging::buffer_bytes - staging_.used < sizeof(T)) {
            change_buffers();
        }
        const std::size_t count = (std::min)(wanted, (Staging::buffer_bytes - staging_.used) / sizeof(T));
        T* room = reinterpret_cast<T*>(buffer() + staging_.used);
        staging_.used += count * sizeof(T);
        return {room, count};
    }

    void append(const void* source, std::size_t bytes) {
        for (std::size_t done = 0; done < bytes;) {
            const std::span<std::byte> room = take<std::byte>(bytes - done);
            std::memcpy(room.data(), static_cast<const std::byte*>(source) + done, room.size());
            done += room.size();
        }
    }

    void finish() {
        const std::size_t bytes = staging_.used - first_;
        if (bytes != 0) {
            check_cuda(cudaMemcpyAsync(target_, buffer() + first_, bytes, cudaMemcpyHostToDevice, stream_),
                       "uploading");
            target_ += bytes;
        }
        first_ = staging_.used;
    }

private:
    [[nodiscard]] std::byte* buffer() const { return staging_.memory.get() + staging_.current * Staging::buffer_bytes; }

    void change_buffers() {
        finish();
        check_cuda(cudaEventRecord(staging_.read[staging_.current].get(), stream_), "uploading");
        check_cuda(cudaEventSynchronize(staging_.read[1 - staging_.current].get()), "waiting for an earlier upload");
        staging_.current = 1 - staging_.current;
        staging_.used = 0;
        first_ = 0;
    }

    std::scoped_lock<std::mutex> lock_;
    CurrentGpu current_gpu_;
    Staging& staging_;
    cudaStream_t stream_;
    std::byte* target_;
    std::size_t first_;
};

}  // namespace runeline::detail::gpu
