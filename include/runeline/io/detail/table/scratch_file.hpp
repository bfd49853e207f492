// Keeps floats on disk for a while.
#pragma once

#include <chrono>
#include <span>

#include "runeline/core/file.hpp"
#include "runeline/core/index.hpp"

namespace runeline::detail {

/// A file in the system's temporary folder that goes away with this object, or with the process however it ends.
/// Every member throws `FileError` if it fails.
class ScratchFile {
public:
    ScratchFile() {
        std::error_code error;
        const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
        if (error) {
            throw_file_error("the temporary folder", "cannot use it: ", error.message(), "; set TMPDIR to another");
        }
        folder_ = path_text(folder);
        for (auto number = std::chrono::steady_clock::now().time_since_epoch().count(); file_ == nullptr; ++number) {
            file_.reset(open_scratch_file(folder / message("runeline-", number)));
            check(file_ != nullptr || errno == EEXIST);
        }
    }

    /// Comes before the first `read`.
    void append(std::span<const float> values) {
        check(std::fwrite(values.data(), sizeof(float), values.size(), file_.get()) == values.size() &&
              std::fflush(file_.get()) == 0);
    }

    void read(Index first, std::span<float> values) {
        check(seek_file(file_.get(), first * Index{sizeof(float)}) &&
              std::fread(values.data(), sizeof(float), values.size(), file_.get()) == values.size());
    }

private:
    void check(bool succeeded) const {
        if (!succeeded) {
            const std::string cause = system_cause();
            throw_file_error(folder_, "cannot keep a scratch file here: ", cause, "; set TMPDIR to another folder");
        }
    }

    std::string folder_;
    FileHandle file_;
};

}  // namespace runeline::detail
