// Random access to a file or to bytes in memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runeline/core/detail/file_handle.hpp"

namespace runeline::detail {

inline std::string_view as_text(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A file, or someone else's bytes, read piece by piece. Use it from one thread at a time.
class ByteSource {
public:
    /// A pipe cannot be read in pieces, so it is read whole, up to 4 GiB.
    explicit ByteSource(const std::filesystem::path& path) : name_(path_text(path)) {
        std::error_code not_regular;
        size_ = std::filesystem::file_size(path, not_regular);
        if (not_regular) {
            owned_ = std::make_unique<std::string>(read_to_end(path, UINT32_MAX));
            memory_ = *owned_;
            size_ = memory_.size();
        } else {
            file_ = open_to_read(path);
        }
    }

    ByteSource(std::span<const std::byte> bytes, std::string name)
        : name_(std::move(name)), memory_(as_text(bytes)), size_(bytes.size()) {}

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }

    void read(std::uint64_t offset, void* target, std::size_t count) const {
        check_range(offset, count);
        if (count == 0) {
            return;
        }
        if (file_ == nullptr) {
            std::memcpy(target, memory_.data() + offset, count);
        } else if (!seek_file(file_.get(), static_cast<std::int64_t>(offset)) ||
                   std::fread(target, 1, count, file_.get()) != count) {
            throw_file_error(name_,
                             "cannot read it: ", std::feof(file_.get()) != 0 ? "it shrank while open" : system_cause());
        }
    }

    [[nodiscard]] std::string read_text(std::uint64_t offset, std::size_t count) const {
        check_range(offset, count);
        std::string text;
        resize_for_file(text, count, name_, "reading it");
        read(offset, text.data(), count);
        return text;
    }

    /// Reads a little-endian unsigned integer of `bytes` bytes.
    [[nodiscard]] std::uint64_t read_integer(std::uint64_t offset, std::size_t bytes) const {
        const std::string text = read_text(offset, bytes);
        std::uint64_t value = 0;
        for (std::size_t index = 0; index < text.size(); ++index) {
            value |= std::uint64_t{static_cast<unsigned char>(text[index])} << (8 * index);
        }
        return value;
    }

private:
    void check_range(std::uint64_t offset, std::size_t count) const {
        if (offset > size_ || count > size_ - offset) {
            throw_file_error(name_, "it is cut short: it has ", size_, " bytes and needs at least ", offset + count);
        }
    }

    std::string name_;
    FileHandle file_;
    std::unique_ptr<std::string> owned_;
    std::string_view memory_;
    std::uint64_t size_ = 0;
};

}  // namespace runeline::detail
