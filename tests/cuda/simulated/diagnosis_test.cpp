// Each way that a GPU fails to open, through the runtime's stand-in.
#include "cuda/fixture.cuh"
#include "cuda/simulated/pretence.hpp"
#include "runeline/cuda/survey.cuh"
#include "support/tiny_reader.hpp"

namespace diagnosis_test {

using namespace support;
using rl::CudaProblem;

template <class Device = OwnGpu>
void check_diagnosis(CudaProblem problem, const char* text, const rl::CudaOptions& options = {}) {
    try {
        static_cast<void>(Device(options));
        FAIL_CHECK("the device opened");
    } catch (const rl::CudaError& error) {
        const std::string found = error.what();
        CHECK(error.problem() == problem);
        CHECK_MESSAGE(found.find(text) != std::string::npos, found);
    }
}

TEST_CASE("a missing driver, its stub, an old one and a half-updated one are told apart") {
    const Pretence machine;
    machine->count_error = cudaErrorInsufficientDriver;
    machine->driver_version = 0;
    check_diagnosis(CudaProblem::no_driver, "cannot open cuda:0: no NVIDIA driver is installed");
    machine->driver_version = 12020;
    check_diagnosis(CudaProblem::driver_too_old, "it supports CUDA 12.2, and this program was built with CUDA 13.0");
    machine->count_error = cudaErrorStubLibrary;
    check_diagnosis(CudaProblem::no_driver, "stubs folder");
    machine->count_error = cudaErrorSystemDriverMismatch;
    check_diagnosis(CudaProblem::driver_mismatch, "Reboot");
    machine->count_error = cudaErrorUnknown;
    check_diagnosis(CudaProblem::call_failed, "CUDA did not start: unknown error");
}

TEST_CASE("no GPU, hidden GPUs and a bad ordinal are told apart") {
    Pretence machine;
    check_diagnosis(CudaProblem::bad_ordinal, "there is no GPU 2. Choose one from 0 to 1.", {2});
    machine->count_error = cudaErrorNoDevice;
    check_diagnosis(CudaProblem::no_device, "finds no GPU");
    machine.set_variable("CUDA_VISIBLE_DEVICES", "");
    check_diagnosis(CudaProblem::devices_hidden, "CUDA_VISIBLE_DEVICES=\"\" hides every GPU");
    machine.set_variable("CUDA_VISIBLE_DEVICES", "3");
    machine->count_error = 0;
    machine->devices = 1;
    check_diagnosis(CudaProblem::bad_ordinal, "CUDA_VISIBLE_DEVICES=\"3\" are numbered again from 0", {3});
}

TEST_CASE("a misspelt CUDA_VISIBLE_DEVICES is a warning, and is part of any error") {
    Pretence machine;
    machine.set_variable("CUDA_VISIBLE_DEVICES", "0,1");
    machine.set_variable("NVIDIA_VISIBLE_DEVICES", "all");
    CHECK(OwnGpu().warnings().empty());
    machine.set_variable("CUDA_VISIABLE_DEVICES", "1");
    const char* warning = "CUDA_VISIABLE_DEVICES is set, and CUDA ignores it. Did you mean CUDA_VISIBLE_DEVICES?";
    CHECK(OwnGpu().warnings() == std::vector<std::string>{warning});
    check_diagnosis(CudaProblem::bad_ordinal, warning, {5});
    CHECK_FAILS(rl::OutOfMemory, warning, OwnGpu().memory().allocate(std::size_t{2} << 30U));
    machine.set_variable("cuda_visible_device", "1");
    CHECK(OwnGpu().warnings().size() == 2);
}

TEST_CASE("a card without a kernel image gets the flag to build with") {
    const Pretence machine;
    machine->kernel_error = cudaErrorNoKernelImageForDevice;
    machine->capability = 75;
    check_diagnosis(CudaProblem::no_kernel_image, "(compute capability 7.5). Build with -DCMAKE_CUDA_ARCHITECTURES=75");
    machine->capability = 61;
    check_diagnosis(CudaProblem::no_kernel_image, "build with CUDA 12 and -DCMAKE_CUDA_ARCHITECTURES=61");
    machine->capability = 52;
    check_diagnosis(CudaProblem::no_kernel_image, "oldest card that Runeline supports has capability 6.1");
    machine->kernel_error = cudaErrorUnsupportedPtxVersion;
    check_diagnosis(CudaProblem::driver_too_old, "so that the driver has no PTX to compile");
}

TEST_CASE("a card that is full or reserved is named as such") {
    const Pretence machine;
    machine->start_error = cudaErrorMemoryAllocation;
    check_diagnosis(CudaProblem::device_busy, "full or reserved by another process");
}

TEST_CASE("a precision is refused where the card or the build lacks it") {
    const Pretence machine;
    machine->compiled_capability = 75;
    check_diagnosis(CudaProblem::no_tf32, "this program's are for 75", {0, rl::Precision::tf32});
    machine->capability = 75;
    check_diagnosis(CudaProblem::no_tf32, "TF32 needs compute capability 8.0", {0, rl::Precision::tf32});
    check_diagnosis(CudaProblem::no_bf16, "Use fp16 or full precision", {0, rl::Precision::bf16});
    CHECK(OwnGpu({0, rl::Precision::fp16}).precision() == rl::Precision::fp16);
    machine->compiled_capability = 61;
    check_diagnosis(CudaProblem::no_fp16, "-DCMAKE_CUDA_ARCHITECTURES=75", {0, rl::Precision::fp16});
    machine->capability = 61;
    check_diagnosis(CudaProblem::no_fp16, "fp16 needs compute capability 7.5", {0, rl::Precision::fp16});
}

TEST_CASE("a cuDNN that is missing, of another version or for another CUDA is named") {
    const Pretence machine;
    machine->cudnn_cuda_version = 12080;
    check_diagnosis<rl::Cuda<rl::Cudnn>>(CudaProblem::cudnn_mismatched, "is for CUDA 12.8, but this program was built");
    machine->cudnn_version = 8907;
    check_diagnosis<rl::Cuda<rl::Cudnn>>(CudaProblem::cudnn_mismatched, "cuDNN 8.9.7 was loaded");
    const rl::detail::gpu::FunctionFinder absent("libcudnn-absent.so.9", "cudnnAbsent");
    const rl::Diagnosis missing = rl::detail::diagnose_cudnn({91000, 13000, absent.failure()});
    CHECK(missing.problem == CudaProblem::cudnn_missing);
    CHECK(missing.text.starts_with("cuDNN or cuBLAS is missing (libcudnn-absent.so.9: cannot open"));
    CHECK(rl::detail::diagnose_cudnn({}).text.starts_with("this program was built without cuDNN"));
}

TEST_CASE("a survey finds what opening a GPU would, and throws nothing") {
    CHECK(rl::GpuSurvey().gpu(0).problem == CudaProblem::built_without_cuda);
    const Pretence machine;
    const rl::GpuSurvey healthy = rl::survey_gpus();
    CHECK(healthy.gpu(0).problem == CudaProblem::none);
    CHECK(healthy.gpu(healthy.gpu_count()).problem == CudaProblem::bad_ordinal);
    CHECK(healthy.cudnn().problem == CudaProblem::cudnn_missing);
    machine->count_error = cudaErrorInsufficientDriver;
    machine->driver_version = 0;
    const rl::GpuSurvey bare = rl::survey_gpus();
    CHECK(bare.gpu_count() == 0);
    CHECK(std::string(bare.open_error(bare.gpu(0), 0).what()).starts_with("cannot open cuda:0: no NVIDIA driver"));
}

TEST_CASE("objects on two GPUs are not mixed up") {
    const OwnGpu second({1});
    const rl::Model<TinyReader, OwnGpu> model(tiny_options, second);
    CHECK_REFUSED("weights are on GPU 1, but the runner's device is GPU 0", rl::Runner<OwnGpu>(model, {}, OwnGpu()));
    rl::Runner runner{model};
    const Bars lines(1);
    const auto scores = runner(lines.view, lines.widths);
    CHECK(rl::Decoder<OwnGpu>({}, second)(scores).size() == 8);
    CHECK_REFUSED("but the pointer is to cuda:1", rl::Decoder<OwnGpu>()(scores));
    int current = -1;
    cudaGetDevice(&current);
    CHECK(current == 0);
}

}  // namespace diagnosis_test
