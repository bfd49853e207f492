// runeline doctor: says which devices this build and machine can use, and why not the others.
#include <optional>

#include "backend.hpp"
#include "console.hpp"
#include "gpu_survey.hpp"
#include "runeline/core/version.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::Diagnosis;
using rl::GpuSurvey;
using rl::message;

/// One device's row of the report. The text is the cause and remedy of a problem, and otherwise what the device is.
struct Finding {
    std::string device;
    std::optional<std::int64_t> gpu;
    Diagnosis diagnosis;

    [[nodiscard]] bool usable() const { return diagnosis.problem == rl::CudaProblem::none; }
};

Finding examine_cpu(const Common& common) {
    const rl::Cpu cpu({.threads = static_cast<int>(common.threads)});
    return {"cpu",
            {},
            {rl::CudaProblem::none,
             message(to_string(cpu.instruction_set()), " kernels, ", to_string(cpu.integer_set()), " for 8 bits, on ",
                     cpu.threads(), cpu.threads() == 1 ? " thread" : " threads")}};
}

/// A fault in cuDNN is named even where there is no GPU yet, so that both can be mended at once.
Diagnosis examine_cudnn(const GpuSurvey& survey, const Diagnosis& card) {
    const bool has_own_fault = survey.cudnn().problem != rl::CudaProblem::none && !survey.cuda_version().empty();
    return has_own_fault || card.problem == rl::CudaProblem::none ? survey.cudnn() : card;
}

std::vector<Finding> examine(const GpuSurvey& survey, const Common& common) {
    std::vector<Finding> findings{examine_cpu(common)};
    const auto add_gpu = [&](int ordinal) {
        const Diagnosis card = survey.gpu(ordinal, common.precision());
        findings.push_back({"cuda", ordinal, card});
        findings.push_back({"cudnn", ordinal, examine_cudnn(survey, card)});
    };
    for (int ordinal = 0; ordinal < survey.gpu_count(); ++ordinal) {
        add_gpu(ordinal);
    }
    if (common.gpu >= survey.gpu_count()) {
        add_gpu(static_cast<int>(common.gpu));
    }
    return findings;
}

std::string format(const Finding& finding, bool json) {
    if (!json) {
        return message(finding.device, finding.gpu ? message(":", *finding.gpu) : "",
                       finding.usable() ? " is ready: " : " cannot be used: ", finding.diagnosis.text, ".");
    }
    JsonObject object;
    object.text("device", finding.device).raw("gpu", finding.gpu ? message(*finding.gpu) : "null");
    object.boolean("usable", finding.usable());
    return object.text("problem", to_string(finding.diagnosis.problem)).text("detail", finding.diagnosis.text).finish();
}

class Doctor final : public Command {
public:
    void declare(Arguments& /*arguments*/) override {}

    /// Fails if the device that the flags name cannot be used.
    int run(const Common& common) override {
        const GpuSurvey survey = survey_machine();
        const std::string cuda = survey.cuda_version();
        if (!common.json) {
            print_result(message("runeline ", rl::version_major, ".", rl::version_minor, ".", rl::version_patch,
                                 cuda.empty() ? ", built without CUDA" : ", built with CUDA " + cuda));
        }
        bool chosen_is_usable = false;
        for (const Finding& finding : examine(survey, common)) {
            print_result(format(finding, common.json));
            const bool chosen = finding.device == common.device && finding.gpu.value_or(common.gpu) == common.gpu;
            chosen_is_usable |= chosen && finding.usable();
        }
        for (const std::string& warning : survey.warnings()) {
            print_warning(warning);
        }
        return chosen_is_usable ? exit_done : exit_failure;
    }
};

}  // namespace

std::unique_ptr<Command> make_doctor() {
    return std::make_unique<Doctor>();
}

}  // namespace cli
