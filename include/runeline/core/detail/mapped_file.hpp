// A file's bytes in memory, which processes share and the system reads as they are touched, where it can.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "runeline/core/detail/byte_source.hpp"
#include "runeline/core/detail/platform.hpp"

namespace runeline::detail {

class MappedFile {
public:
    /// It must be a regular file, and must not be written to while this lives.
    /// @throws FileError, OutOfMemory
    explicit MappedFile(const std::filesystem::path& path) {
        const ByteSource source(path);
        const auto size = static_cast<std::size_t>(source.size());
        mapping_ = map_file(open_to_read(path).get(), size);
        copy_ = source.read_text(0, mapping_ == nullptr ? size : 0);
        bytes_ = {mapping_ == nullptr ? copy_.data() : mapping_, size};
    }

    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile() { unmap_file(mapping_, bytes_.size()); }

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
    char* mapping_ = nullptr;
    std::string copy_;
    std::string_view bytes_;
};

}  // namespace runeline::detail
