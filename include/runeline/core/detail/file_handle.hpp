// Opens C streams, with errors that name the file and the cause.
#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

#include "runeline/core/detail/file_memory.hpp"
#include "runeline/core/detail/platform.hpp"
#include "runeline/core/error.hpp"
#include "runeline/core/path.hpp"

namespace runeline::detail {

inline std::string system_cause() {
    return std::generic_category().message(errno);
}

struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

inline FileHandle open_to_read(const std::filesystem::path& path) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) {
        throw_file_error(path_text(path), "this is a folder, not a file");
    }
    FileHandle file(open_file(path, false));
    if (file == nullptr) {
        const std::string cause = system_cause();
        throw_file_error(path_text(path), "cannot open it: ", cause);
    }
    return file;
}

/// Throws `FileError` if a read from `file` has failed.
inline void check_read(const FileHandle& file, const std::filesystem::path& path) {
    if (std::ferror(file.get()) != 0) {
        const std::string cause = system_cause();
        throw_file_error(path_text(path), "cannot read it: ", cause);
    }
}

/// Reads a file, or a pipe whose size is not known, of up to `limit` bytes.
inline std::string read_to_end(const std::filesystem::path& path, std::size_t limit) {
    const FileHandle file = open_to_read(path);
    std::error_code unknown;
    const std::uintmax_t size = std::filesystem::file_size(path, unknown);
    std::string bytes;
    bool too_large = !unknown && size > limit;
    for (std::size_t wanted = unknown ? 65536 : static_cast<std::size_t>(size) + 1; !too_large; wanted = 65536) {
        const std::size_t used = bytes.size();
        resize_for_file(bytes, used + wanted, path_text(path), "reading it");
        bytes.resize(used + std::fread(bytes.data() + used, 1, wanted, file.get()));
        check_read(file, path);
        too_large = bytes.size() > limit;
        if (!too_large && bytes.size() < used + wanted) {
            return bytes;
        }
    }
    throw_file_error(path_text(path), "it is larger than the limit of ", bytes_text(limit), " for this kind of file");
}

}  // namespace runeline::detail
