// The backends of both CUDA engines, which hold their kernels.
#include "console.hpp"
#include "device_backend.hpp"
#include "gpu_survey.hpp"
#include "runeline/cuda/survey.cuh"
#include "runeline/runeline.cuh"
#ifdef RUNELINE_HAS_CUDNN
#include "runeline/cudnn/survey.cuh"
#endif
#ifdef RUNELINE_TOOL_HAS_NCCL
#include "runeline/train/nccl.cuh"
#endif

namespace cli {
namespace {

namespace rl = runeline;

template <class Device>
rl::Communicator<Device> connect_gpus([[maybe_unused]] const Ranks& ranks, [[maybe_unused]] const Device& device) {
#ifdef RUNELINE_TOOL_HAS_NCCL
    return rl::Nccl::among(ranks, device, ranks.patience);
#else
    throw rl::Error("several ranks on GPUs need NCCL, and the tool was built without it; install it and build again");
#endif
}

void note_fallbacks(const rl::Cuda<>& /*device*/) {}

#ifdef RUNELINE_HAS_CUDNN
/// The note waits for the device to close, since a command's readers outlive its backend.
void note_fallbacks(const rl::Cuda<rl::Cudnn>& device) {
    device.on_close([](const rl::CudnnFallbacks& fallbacks) {
        if (fallbacks.total() > 0) {
            print_note("runeline: note: " + to_string(fallbacks));
        }
    });
}
#endif

template <class Device>
std::unique_ptr<Backend> open_engine(const Common& common) {
    const Device device({static_cast<int>(common.gpu), common.precision()});
    for (const std::string& warning : device.warnings()) {
        cli::print_warning(warning);
    }
    note_fallbacks(device);
    return std::make_unique<DeviceBackend<Device>>(device, rl::Cpu({static_cast<int>(common.threads)}),
                                                   common.memory_limit, connect_gpus<Device>);
}

}  // namespace

std::unique_ptr<Backend> open_gpu_backend(const Common& common) {
    if (common.device == "cuda") {
        return open_engine<rl::Cuda<>>(common);
    }
#ifdef RUNELINE_HAS_CUDNN
    return open_engine<rl::Cuda<rl::Cudnn>>(common);
#else
    const rl::GpuSurvey without_cudnn;
    throw without_cudnn.open_error(without_cudnn.cudnn(), static_cast<int>(common.gpu));
#endif
}

rl::GpuSurvey survey_machine() {
#ifdef RUNELINE_HAS_CUDNN
    return rl::survey_gpus_and_cudnn();
#else
    return rl::survey_gpus();
#endif
}

}  // namespace cli
