// Reading files, and writing them whole or not at all, with errors that name the file and the cause.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "runeline/core/detail/byte_source.hpp"
#include "runeline/core/detail/file_handle.hpp"
#include "runeline/core/error.hpp"
#include "runeline/core/path.hpp"

namespace runeline {

/// All the bytes of a file or a pipe.
/// @throws FileError if it cannot be read or has more than `limit` bytes, or OutOfMemory naming the file.
inline std::string read_file(const std::filesystem::path& path, std::size_t limit = SIZE_MAX) {
    return detail::read_to_end(path, limit);
}

/// The first `count` bytes of a file, or all of a shorter one.
/// @throws FileError
inline std::string read_file_start(const std::filesystem::path& path, std::size_t count) {
    const detail::FileHandle file = detail::open_to_read(path);
    std::string bytes(count, '\0');
    bytes.resize(std::fread(bytes.data(), 1, count, file.get()));
    detail::check_read(file, path);
    return bytes;
}

/// Writes beside the target and renames on `commit`, so that a crash or a full disk leaves any older file whole.
class AtomicFile {
public:
    /// Opens a temporary file beside `path`. A symbolic link is written through, not replaced.
    /// @throws FileError if `path` is not a regular file, or its folder cannot be written.
    explicit AtomicFile(const std::filesystem::path& path) : name_(path_text(path)), target_(written_path(path)) {
        std::error_code error;
        const auto status = std::filesystem::status(path, error);
        const bool exists = std::filesystem::exists(status);
        if (exists && !std::filesystem::is_regular_file(status)) {
            throw_file_error(name_, "cannot write it: it is ",
                             std::filesystem::is_directory(status) ? "a folder" : "not a file");
        }
        for (int attempt = 0; file_ == nullptr; ++attempt) {
            temporary_ = partial_path(target_, attempt);
            file_.reset(detail::open_file(temporary_, true));
            check(file_ != nullptr || (errno == EEXIST && attempt < 1000));
        }
        if (exists) {
            std::filesystem::permissions(temporary_, status.permissions(), error);
        }
    }

    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    /// Removes the temporary file, unless it was committed.
    ~AtomicFile() {
        file_.reset();
        std::error_code ignored;
        std::filesystem::remove(temporary_, ignored);
    }

    /// Appends `bytes` bytes from `data`.
    /// @throws FileError
    void write(const void* data, std::size_t bytes) {
        check(bytes == 0 || std::fwrite(data, 1, bytes, file_.get()) == bytes);
    }

    /// Appends `text` as it is.
    /// @throws FileError
    void write(std::string_view text) { write(text.data(), text.size()); }

    /// Puts the new file in the place of the old one. Call it once, after the last `write`.
    /// @param durable also survive a power cut, which costs milliseconds.
    /// @throws FileError
    void commit(bool durable = true) {
        check(!durable || detail::flush_to_disk(file_.get()));
        check(std::fclose(file_.release()) == 0);
        std::error_code error;
        std::filesystem::rename(temporary_, target_, error);
        if (error) {
            throw_file_error(name_, "cannot write it: ", error.message());
        }
        temporary_.clear();
    }

    /// The temporary files beside `path` of writers that were killed, or that are still at work.
    [[nodiscard]] static std::vector<std::filesystem::path> partial_files(const std::filesystem::path& path) {
        const std::filesystem::path target = written_path(path);
        std::vector<std::filesystem::path> found;
        for (std::error_code absent;;) {
            std::filesystem::path next = partial_path(target, static_cast<int>(found.size()));
            if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(next, absent))) {
                return found;
            }
            found.push_back(std::move(next));
        }
    }

private:
    static std::filesystem::path partial_path(std::filesystem::path target, int attempt) {
        target += message(".", attempt, ".partial");
        return target;
    }

    void check(bool succeeded) const {
        if (!succeeded) {
            throw_file_error(
                name_, "cannot write it: ", errno == ENOENT ? "its folder does not exist" : detail::system_cause());
        }
    }

    std::string name_;
    std::filesystem::path target_;
    std::filesystem::path temporary_;
    detail::FileHandle file_;
};

}  // namespace runeline
