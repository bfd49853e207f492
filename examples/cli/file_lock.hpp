// Lets only one process at a time work on a file.
#pragma once

#include <filesystem>
#include <string>

namespace cli {

/// The system's lock on a hidden, empty file beside the one that it guards. The lock ends with the process, so a hidden
/// file that a killed process has left stops nobody.
class FileLock {
public:
    /// @param path need not exist. Symbolic links are followed.
    /// @throws runeline::FileError if the folder cannot be written.
    explicit FileLock(const std::filesystem::path& path);
    FileLock(const FileLock&) = delete;
    FileLock& operator=(const FileLock&) = delete;
    ~FileLock();

    /// Whether this process has the lock, and not another.
    [[nodiscard]] bool is_held() const { return descriptor_ >= 0; }

    /// @throws runeline::FileError about `name` if another process has it.
    void require_held(const std::string& name) const;

private:
    std::filesystem::path hidden_;
    int descriptor_ = -1;
};

}  // namespace cli
