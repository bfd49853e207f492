// Works out why a GPU cannot be used, from facts that need no CUDA header to hold.
#pragma once

#include <cctype>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/detail/platform.hpp"
#include "runeline/cuda/diagnosis.hpp"
#include "runeline/cuda/precision.hpp"
#include "runeline/text/detail/edits.hpp"

namespace runeline::detail {

/// What the runtime answered, as far as it bears on the cause.
enum class CudaAnswer { success, insufficient_driver, stub_driver, driver_mismatch, no_device, busy, no_image, other };

struct CudaReply {
    CudaAnswer answer = CudaAnswer::success;
    /// The error in the runtime's words.
    std::string text = {};
};

/// What the CUDA runtime says of the machine. Versions are 1000 * major + 10 * minor.
struct CudaFacts {
    /// 0 in a build without CUDA.
    int runtime_version = 0;
    int driver_version = 0;
    /// The runtime's reply when it is asked to count the devices.
    CudaReply reply = {};
    int devices = 0;
    std::vector<std::string> environment = environment_variables();
};

/// What the CUDA runtime says of one GPU. Capabilities are 10 * major + minor.
struct CardFacts {
    int ordinal = 0;
    std::string name = {};
    int capability = 0;
    int multiprocessors = 0;
    std::size_t total_bytes = 0;
    /// The runtime's reply when it loads one of this program's kernels.
    CudaReply reply = {};
    /// The capability that this program's kernels were compiled for.
    int compiled_capability = 0;
};

inline constexpr std::string_view visibility_variable = "CUDA_VISIBLE_DEVICES";

/// A CUDA version as text, such as "13.0".
inline std::string cuda_version_text(int version) {
    return message(version / 1000, ".", version % 1000 / 10);
}

inline std::string card_text(const CardFacts& card) {
    return message(card.name, " (compute capability ", card.capability / 10, ".", card.capability % 10, ")");
}

inline std::optional<std::string> visibility_setting(const CudaFacts& facts) {
    const std::string prefix = message(visibility_variable, "=");
    for (const std::string& variable : facts.environment) {
        if (variable.starts_with(prefix)) {
            return variable.substr(prefix.size());
        }
    }
    return std::nullopt;
}

/// A warning for each variable that was probably meant to be CUDA_VISIBLE_DEVICES.
RUNELINE_COLD inline std::vector<std::string> spelling_warnings(const CudaFacts& facts) {
    std::vector<std::string> warnings;
    for (const std::string& variable : facts.environment) {
        const std::string name = variable.substr(0, variable.find('='));
        std::string upper;
        for (const char letter : name) {
            upper += static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
        }
        if (name != visibility_variable && edit_distance<std::string_view>(upper, visibility_variable) <= 2) {
            warnings.push_back(message(name, " is set, and CUDA ignores it. Did you mean ", visibility_variable, "?"));
        }
    }
    return warnings;
}

RUNELINE_COLD inline Diagnosis diagnose_driver(const CudaFacts& facts) {
    if (facts.reply.answer == CudaAnswer::stub_driver) {
        return {CudaProblem::no_driver,
                "the toolkit's stub of libcuda was loaded in place of the NVIDIA driver. Take the toolkit's stubs "
                "folder out of LD_LIBRARY_PATH"};
    }
    if (facts.driver_version == 0) {
        return {CudaProblem::no_driver,
                "no NVIDIA driver is installed, or this process cannot see it. Install the driver; in a container, "
                "start it with --gpus all"};
    }
    if (facts.reply.answer == CudaAnswer::driver_mismatch) {
        return {CudaProblem::driver_mismatch,
                message("the driver's library does not match its kernel module (", facts.reply.text,
                        "). Reboot if the driver was just updated; in a container, remove any cuda-compat package")};
    }
    return {CudaProblem::driver_too_old,
            message("the NVIDIA driver is too old: it supports CUDA ", cuda_version_text(facts.driver_version),
                    ", and this program was built with CUDA ", cuda_version_text(facts.runtime_version),
                    ". Update the driver, or build with an older toolkit")};
}

RUNELINE_COLD inline Diagnosis diagnose_missing_devices(const CudaFacts& facts) {
    if (const std::optional<std::string> setting = visibility_setting(facts)) {
        return {CudaProblem::devices_hidden,
                message(visibility_variable, "=", in_quotes(*setting),
                        " hides every GPU. Unset it, or set it to numbers that nvidia-smi -L lists")};
    }
    return {CudaProblem::no_device,
            "the NVIDIA driver finds no GPU. See whether nvidia-smi lists one; in a container, start it with --gpus "
            "all"};
}

/// Whether there is any GPU to open.
RUNELINE_COLD inline Diagnosis diagnose_machine(const CudaFacts& facts) {
    const CudaAnswer answer = facts.reply.answer;
    if (facts.runtime_version == 0) {
        return {CudaProblem::built_without_cuda,
                "this program was built without CUDA. Install the CUDA Toolkit and build with cmake --preset cuda"};
    }
    if (answer == CudaAnswer::success && facts.devices > 0) {
        return {};
    }
    if (facts.driver_version == 0 || answer == CudaAnswer::insufficient_driver || answer == CudaAnswer::stub_driver ||
        answer == CudaAnswer::driver_mismatch) {
        return diagnose_driver(facts);
    }
    if (answer == CudaAnswer::success || answer == CudaAnswer::no_device) {
        return diagnose_missing_devices(facts);
    }
    return {CudaProblem::call_failed,
            message("CUDA did not start: ", facts.reply.text, ". See whether nvidia-smi works",
                    visibility_setting(facts) ? ", and whether CUDA_VISIBLE_DEVICES names a GPU twice" : "")};
}

/// Whether there is a GPU of this number.
RUNELINE_COLD inline Diagnosis diagnose_ordinal(const CudaFacts& facts, int ordinal) {
    Diagnosis machine = diagnose_machine(facts);
    if (machine.problem != CudaProblem::none || (ordinal >= 0 && ordinal < facts.devices)) {
        return machine;
    }
    const std::optional<std::string> setting = visibility_setting(facts);
    return {CudaProblem::bad_ordinal,
            message("there is no GPU ", ordinal, ". Choose ",
                    facts.devices == 1 ? "0, the only one" : message("one from 0 to ", facts.devices - 1),
                    setting ? message(": the GPUs in ", visibility_variable, "=", in_quotes(*setting),
                                      " are numbered again from 0")
                            : "")};
}

RUNELINE_COLD inline Diagnosis diagnose_kernel_image(const CudaFacts& facts, const CardFacts& card) {
    const std::string lack = message("this program has no kernel image for the ", card_text(card), ". ");
    const std::string flag = message("-DCMAKE_CUDA_ARCHITECTURES=", card.capability);
    if (card.capability < 61) {
        return {CudaProblem::no_kernel_image, lack + "The oldest card that Runeline supports has capability 6.1"};
    }
    if (card.capability < 75 && facts.runtime_version >= 13000) {
        return {CudaProblem::no_kernel_image, message(lack, "CUDA 13 has dropped it: build with CUDA 12 and ", flag)};
    }
    return {CudaProblem::no_kernel_image, message(lack, "Build with ", flag)};
}

/// Whether this program's kernels run on the card.
RUNELINE_COLD inline Diagnosis diagnose_card(const CudaFacts& facts, const CardFacts& card) {
    switch (card.reply.answer) {
    case CudaAnswer::success:
        return {};
    case CudaAnswer::no_image:
        return diagnose_kernel_image(facts, card);
    case CudaAnswer::insufficient_driver: {
        Diagnosis old = diagnose_driver(facts);
        old.text += message(", or with -DCMAKE_CUDA_ARCHITECTURES=", card.capability,
                            " so that the driver has no PTX to compile");
        return old;
    }
    case CudaAnswer::busy:
        return {CudaProblem::device_busy,
                message("the ", card.name, " is full or reserved by another process (", card.reply.text,
                        "). nvidia-smi shows which; end it, or choose another GPU")};
    default:
        return {CudaProblem::call_failed, message("the ", card.name, " did not start: ", card.reply.text)};
    }
}

RUNELINE_COLD inline Diagnosis diagnose_precision(const CardFacts& card, Precision precision) {
    struct Need {
        CudaProblem problem;
        const char* name;
        int capability;
    };
    constexpr std::array<Need, 4> needs{{{CudaProblem::none, "", 0},
                                         {CudaProblem::no_tf32, "TF32", 80},
                                         {CudaProblem::no_fp16, "fp16", 75},
                                         {CudaProblem::no_bf16, "bf16", 80}}};
    const Need& need = needs.at(static_cast<std::size_t>(precision));
    if (card.capability < need.capability) {
        return {need.problem, message(need.name, " needs compute capability ", need.capability / 10, ".",
                                      need.capability % 10, ", and this is a ", card_text(card), ". Use ",
                                      card.capability >= 75 ? "fp16 or " : "", "full precision")};
    }
    if (card.compiled_capability < need.capability) {
        return {need.problem, message(need.name, " needs kernels for architecture ", need.capability,
                                      " or later, and this program's are for ", card.compiled_capability,
                                      ". Build with -DCMAKE_CUDA_ARCHITECTURES=", card.capability)};
    }
    return {};
}

RUNELINE_COLD inline Diagnosis diagnose_build_without_cudnn() {
    return {CudaProblem::cudnn_missing,
            "this program was built without cuDNN. Install cuDNN 9 and cuBLAS with their headers and build again, "
            "or use Runeline's own kernels, which need neither"};
}

RUNELINE_COLD inline CudaError open_error(const Diagnosis& diagnosis, const CudaFacts& facts, int ordinal) {
    std::string text = message("cannot open cuda:", ordinal, ": ", diagnosis.text, ".");
    for (const std::string& warning : spelling_warnings(facts)) {
        text += " " + warning;
    }
    return {diagnosis.problem, text};
}

inline void require_healthy(const Diagnosis& diagnosis, const CudaFacts& facts, int ordinal) {
    if (diagnosis.problem != CudaProblem::none) {
        throw open_error(diagnosis, facts, ordinal);
    }
}

}  // namespace runeline::detail
