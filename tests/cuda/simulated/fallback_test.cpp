// Which statuses of cuDNN and cuBLAS are counted fallbacks, and which are errors.
#include "cuda/engine_checks.cuh"
#include "cuda/simulated/pretence.hpp"

namespace fallback_test {

using namespace support;
using rl::CudaProblem;
using rl::CudnnFallbacks;
using VendorGpu = rl::Cuda<rl::Cudnn>;

constexpr rl::Shape input{2, 4, 4, 6};
constexpr ops::Window even{3, 1, 1, 1};
constexpr ops::Window uneven{3, 1, 1, 0};

OperationCase convolution(ops::Window window = even, Index groups = 1) {
    return {ops::Convolution{4, window, window, groups, true, false, {}}, input};
}

OperationCase linear() {
    return {ops::Convolution{5, {}, {}, 1, true, true, {}}, {2, 4, 1, 6}};
}

OperationCase pool(bool rounds_up = false) {
    return {ops::Pooling{false, {2, 2}, {2, 2}, rounds_up}, input};
}

OperationCase batch_norm(bool training, std::vector<std::int32_t> widths = {}) {
    return {ops::Normalization{}, input, std::move(widths), 0, training};
}

/// Also checks the results and gradients against the reference.
CudnnFallbacks fallbacks_of(const OperationCase& given) {
    const VendorGpu device;
    for_each_case({given}, [&](CaseData& data, rl::Random& random) { check_case(device, data, random); });
    return device.fallbacks();
}

/// A function of cuDNN, an operation that calls it, and how many of that operation's passes do.
struct Use {
    const char* function;
    OperationCase operation;
    int passes = 1;
};

std::vector<Use> cudnn_uses() {
    return {{"cudnnGetConvolutionForwardWorkspaceSize", convolution()},
            {"cudnnGetConvolutionBackwardDataWorkspaceSize", convolution()},
            {"cudnnGetConvolutionBackwardFilterWorkspaceSize", convolution()},
            {"cudnnConvolutionForward", convolution()},
            {"cudnnConvolutionBackwardData", convolution()},
            {"cudnnConvolutionBackwardFilter", convolution()},
            {"cudnnPoolingForward", pool(), 2},
            {"cudnnPoolingBackward", pool()},
            {"cudnnBatchNormalizationForwardInference", batch_norm(false)},
            {"cudnnBatchNormalizationForwardTraining", batch_norm(true)},
            {"cudnnBatchNormalizationBackward", batch_norm(true)}};
}

struct Fault {
    int status;
    CudaProblem problem;
    const char* text;
};

void check_fault(const Use& use, const Fault& fault) {
    INFO(message(use.function, " returns ", fault.status));
    const Pretence machine;
    machine->vendor_statuses[use.function] = fault.status;
    try {
        fallbacks_of(use.operation);
        FAIL_CHECK("nothing was thrown");
    } catch (const rl::CudaError& error) {
        const std::string found = error.what();
        CHECK(error.problem() == fault.problem);
        CHECK_MESSAGE(found.find(fault.text) != std::string::npos, found);
    }
}

TEST_CASE("a broken cuDNN is an error with its cause and remedy, whichever call meets it") {
    const std::vector<Fault> faults{{1001, CudaProblem::cudnn_mismatched, "could not start on this GPU"},
                                    {1002, CudaProblem::cudnn_mismatched, "of different versions"},
                                    {1008, CudaProblem::cudnn_missing, "one whole copy"},
                                    {2000, CudaProblem::call_failed, "(from the stand-in)"},
                                    {3005, CudaProblem::driver_too_old, "Update the driver"},
                                    {3006, CudaProblem::cudnn_mismatched, "Install a cuDNN for CUDA 13.0"},
                                    {3007, CudaProblem::cudnn_mismatched, "does not support the GPU"},
                                    {3008, CudaProblem::cudnn_missing, "Install NVRTC"},
                                    {3009, CudaProblem::cudnn_missing, "one whole copy"},
                                    {4004, CudaProblem::device_busy, "no memory left"},
                                    {5000, CudaProblem::call_failed, "cuDNN failed while"}};
    std::vector<Use> uses = cudnn_uses();
    uses.push_back({"cudnnCreate", pool()});
    for (const Use& use : uses) {
        for (const Fault& fault : faults) {
            check_fault(use, fault);
        }
    }
}

TEST_CASE("a broken cuBLAS is an error with its cause and remedy") {
    for (const Use& use : {Use{"cublasCreate_v2", linear()}, Use{"cublasSgemm_v2", linear()}}) {
        check_fault(use, {1, CudaProblem::cudnn_mismatched, "cuBLAS could not start"});
        check_fault(use, {3, CudaProblem::device_busy, "no memory left for cuBLAS"});
        check_fault(use, {8, CudaProblem::cudnn_mismatched, "cuBLAS does not support the GPU"});
        check_fault(use, {13, CudaProblem::call_failed, "cuBLAS failed while"});
    }
}

TEST_CASE("a pass that cuDNN or cuBLAS declines is counted, and is right on the own kernels") {
    for (const Use& use : cudnn_uses()) {
        CHECK(fallbacks_of(use.operation).total() == 0);
        for (const int status : {3000, 3001, 3002, 3003, 3004, 3010, 3011, 3012}) {
            INFO(message(use.function, " returns ", status));
            const Pretence machine;
            machine->vendor_statuses[use.function] = status;
            CHECK(fallbacks_of(use.operation) == CudnnFallbacks{use.passes, 0, 0});
        }
    }
    CHECK(fallbacks_of(linear()).total() == 0);
    const Pretence machine;
    machine->vendor_statuses["cublasSgemm_v2"] = CUBLAS_STATUS_NOT_SUPPORTED;
    CHECK(fallbacks_of(linear()) == CudnnFallbacks{3, 0, 0});
    CHECK(fallbacks_of({ops::Recurrence{ops::Cell::lstm, 3, true}, {2, 4, 1, 6}}).declined > 0);
}

TEST_CASE("a pass that is never handed to cuDNN is counted by its cause") {
    CHECK(fallbacks_of(convolution(uneven)) == CudnnFallbacks{0, 0, 3});
    CHECK(fallbacks_of(convolution(uneven, 4)) == CudnnFallbacks{0, 0, 2});
    CHECK(fallbacks_of(pool(true)) == CudnnFallbacks{0, 0, 2});
    CHECK(fallbacks_of(batch_norm(true, {6, 3})) == CudnnFallbacks{0, 0, 2});
    const Pretence machine;
    machine->cudnn_workspace_bytes = std::size_t{1} << 29U;
    CHECK(fallbacks_of(convolution()) == CudnnFallbacks{0, 3, 0});
}

TEST_CASE("a device's copies share the count, and the last one reports it") {
    std::vector<std::string> reports;
    std::optional<VendorGpu> first(std::in_place);
    first->on_close([&](const CudnnFallbacks& fallbacks) { reports.push_back(to_string(fallbacks)); });
    std::optional<VendorGpu> second = first;
    first.reset();
    for_each_case({pool(true)}, [&](CaseData& data, rl::Random& random) { check_case(*second, data, random); });
    CHECK(reports.empty());
    second.reset();
    CHECK(reports == std::vector<std::string>{"2 passes fell back from cuDNN to Runeline's own kernels: 0 declined, 0 "
                                              "over the planned workspace, 2 that cannot be described to it"});
}

TEST_CASE("a cuDNN that lacks a sub-library is named before it is called") {
    const std::string failure = rl::detail::load_cudnn_sublibraries("/nowhere", 99);
    CHECK_MESSAGE(failure.starts_with("the cuDNN in /nowhere is not whole: libcudnn_graph.so.99: "), failure);
}

}  // namespace fallback_test
