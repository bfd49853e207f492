// Brings a batch, from the GPU or from the host, into the layout of the Cuda device.
#pragma once

#include <algorithm>

#include "runeline/cuda/detail/ops/layout.cuh"

namespace runeline::detail::gpu {

/// Afterwards the view's writer waits for the copy, so that its next call cannot overwrite the values too early.
template <class Engine>
void import_batch(const Cuda<Engine>& device, const CudaView<const float>& source, const OutTensor& target) {
    write_packs<1>(device, target, StridedImage(prepared(device, source, "the batch")));
    context_of(device).order(device.stream(), writing_stream(device, source.space()));
}

/// Fills `room` from the row's element `first` on, with zeros from the element `valid` on.
inline void stage_row(const View<const float>& source, const float* row, Index first, Index valid,
                      std::span<float> room) {
    const Index channels = source.extent(1);
    const Index live = std::clamp<Index>(valid - first, 0, count_of(room));
    std::fill(room.begin() + live, room.end(), 0.0F);
    if (live > 0 && source.stride(3) == channels && (source.stride(1) == 1 || channels == 1)) {
        std::copy_n(row + first, live, room.begin());
        return;
    }
    Index x = first / channels;
    Index channel = first % channels;
    for (float& value : room.first(to_size(live))) {
        value = row[x * source.stride(3) + channel * source.stride(1)];
        x += channel + 1 == channels ? 1 : 0;
        channel = channel + 1 == channels ? 0 : channel + 1;
    }
}

/// Has a captured graph read the host's batch itself at each replay, as it would any other memory.
template <class Engine>
void import_in_capture(const Cuda<Engine>& device, const View<const float>& source, const OutTensor& target) {
    const auto [n, c, h, w] = target.shape;
    if (attributes_of(device, source.data()).type != cudaMemoryTypeUnregistered) {
        import_batch(device, CudaView<const float>(source.data(), source.extents(), source.strides()), target);
        return;
    }
    require((w == 1 || source.stride(3) == c) && (source.stride(1) == 1 || c == 1),
            "a call that is captured in a CUDA graph cannot rearrange a batch in pageable memory; pin it with ",
            "cudaHostAlloc or cudaHostRegister, put it on the GPU, or lay it out with its channels last");
    const bool is_dense = !is_ragged(target) && (h == 1 || source.stride(2) == w * c) && source.stride(0) == h * w * c;
    const CurrentGpu current(device.ordinal());
    for (Index row = 0; row < (is_dense ? 1 : n * h); ++row) {
        const Index floats = is_dense ? target.shape.elements() : target.host_width(row / h) * c;
        check_cuda(floats == 0 ? cudaSuccess
                               : cudaMemcpyAsync(target.data + row * w * c, &source(row / h, 0, row % h, 0),
                                                 float_bytes(floats), cudaMemcpyHostToDevice, device.stream()),
                   "uploading");
    }
    clear_padding(device, target);
}

/// The host has to copy the batch into pinned memory anyway, and changes its layout on the way.
template <class Engine>
void import_batch(const Cuda<Engine>& device, const View<const float>& source, const OutTensor& target) {
    const auto [n, c, h, w] = target.shape;
    if (const CurrentGpu current(device.ordinal()); target.data != nullptr && is_capturing(device.stream())) {
        import_in_capture(device, source, target);
        return;
    }
    Upload upload = start_upload(device, target.data);
    for (Index row = 0; row < n * h; ++row) {
        for (Index done = 0; done < w * c;) {
            const std::span<float> room = upload.take<float>(to_size(w * c - done));
            stage_row(source, &source(row / h, 0, row % h, 0), done, target.host_width(row / h) * c, room);
            done += count_of(room);
        }
    }
    upload.finish();
}

}  // namespace runeline::detail::gpu
