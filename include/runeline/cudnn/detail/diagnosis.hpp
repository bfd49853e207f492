// Works out why cuDNN cannot be used, from facts that need none of its headers to hold.
#pragma once

#include "runeline/cuda/detail/runtime/diagnosis.hpp"

namespace runeline::detail {

/// What was found of cuDNN. Its versions are 10000 * major + 100 * minor + patch.
struct CudnnFacts {
    /// 0 in a build without the engine.
    int header_version = 0;
    /// The CUDA that this program was built with.
    int runtime_version = 0;
    /// What the loader said, if cuDNN or cuBLAS did not load.
    std::string failure = {};
    int version = 0;
    /// The CUDA that the loaded cuDNN was built for.
    int cuda_version = 0;
};

/// Before version 9 the major version counted in thousands.
inline int cudnn_major(int version) {
    return version < 90000 ? version / 1000 : version / 10000;
}

inline std::string cudnn_version_text(int version) {
    return message(cudnn_major(version), ".", version % (version < 90000 ? 1000 : 10000) / 100, ".", version % 100);
}

RUNELINE_COLD inline Diagnosis diagnose_cudnn(const CudnnFacts& facts) {
    if (facts.header_version == 0) {
        return diagnose_build_without_cudnn();
    }
    const std::string remedy = message(
        "Install cuDNN ", cudnn_major(facts.header_version), " and cuBLAS for CUDA ", facts.runtime_version / 1000,
        " and put their folder first in LD_LIBRARY_PATH, or use Runeline's own kernels, which need neither");
    if (facts.version != 0 && cudnn_major(facts.version) != cudnn_major(facts.header_version)) {
        return {CudaProblem::cudnn_mismatched,
                message("cuDNN ", cudnn_version_text(facts.version), " was loaded, but this program was built for ",
                        cudnn_version_text(facts.header_version), ". ", remedy)};
    }
    if (facts.version != 0 && facts.cuda_version / 1000 != facts.runtime_version / 1000) {
        return {
            CudaProblem::cudnn_mismatched,
            message("the cuDNN that was loaded is for CUDA ", cuda_version_text(facts.cuda_version),
                    ", but this program was built with CUDA ", cuda_version_text(facts.runtime_version), ". ", remedy)};
    }
    if (!facts.failure.empty()) {
        return {CudaProblem::cudnn_missing, message("cuDNN or cuBLAS is missing (", facts.failure, "). ", remedy)};
    }
    return {};
}

}  // namespace runeline::detail
