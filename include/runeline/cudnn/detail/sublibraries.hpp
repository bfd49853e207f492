// Checks that cuDNN is whole before it is called. libcudnn only forwards to its sub-libraries: without the first of
// them it aborts the process, and it starts without its engines.
#pragma once

#include <filesystem>
#include <string>

#include "runeline/core/detail/platform.hpp"
#include "runeline/core/error.hpp"

#if defined(__linux__)
#include <dlfcn.h>
#endif

namespace runeline::detail {

/// Loads the sub-libraries that the engine needs, from `folder` or else from the search path. Returns what the loader
/// said of the first that did not load, or nothing.
RUNELINE_COLD inline std::string load_cudnn_sublibraries([[maybe_unused]] const std::filesystem::path& folder,
                                                         [[maybe_unused]] int major) {
#if defined(__linux__)
    for (const char* name : {"cudnn_graph", "cudnn_ops", "cudnn_cnn", "cudnn_engines_precompiled", "cudnn_heuristic"}) {
        const std::string file = library_file(name, major);
        std::error_code ignored;
        const std::string path = std::filesystem::exists(folder / file, ignored) ? (folder / file).string() : file;
        if (dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) {
            return message("the cuDNN in ", folder.string(), " is not whole: ", dlerror());
        }
    }
#endif
    return {};
}

/// Loads the sub-libraries of the libcudnn that holds `function`, and returns the first failure or nothing. A cuDNN
/// inside the program has none.
RUNELINE_COLD inline std::string load_sublibraries_beside([[maybe_unused]] const void* function,
                                                          [[maybe_unused]] int major) {
#if defined(__linux__)
    if (Dl_info holder{}; function != nullptr && dladdr(function, &holder) != 0 && holder.dli_fname != nullptr) {
        const std::filesystem::path file(holder.dli_fname);
        if (file.filename().string().starts_with(library_file("cudnn", major))) {
            return load_cudnn_sublibraries(file.parent_path(), major);
        }
    }
#endif
    return {};
}

}  // namespace runeline::detail
