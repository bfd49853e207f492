// Reads a file or a pipe a megabyte at a time, and unpacks it on the way if it is gzipped.
#pragma once

#ifdef RUNELINE_WITH_ZLIB
#include <zlib.h>
#endif

#include <string>
#include <utility>

#include "runeline/core/file.hpp"

namespace runeline::detail {

class ChunkReader {
public:
    /// @throws FileError if it cannot be opened, or is gzipped and the program was built without zlib.
    explicit ChunkReader(const std::filesystem::path& path) : name_(path_text(path)), file_(open_to_read(path)) {
        read();
        is_compressed_ = stored_.starts_with("\x1F\x8B");
        if (is_compressed_) {
            start_unpacking();
        }
    }

    [[nodiscard]] bool is_compressed() const { return is_compressed_; }

    /// Appends the next chunk, or returns false at the end of the file.
    bool append_to(std::string& text) {
        const std::size_t kept = text.size();
        if (is_compressed_) {
            unpack_to(text);
        } else {
            text += stored_;
            read();
        }
        return text.size() > kept;
    }

private:
    static constexpr std::size_t chunk_bytes = std::size_t{1} << 20U;

    void read() {
        stored_.resize(chunk_bytes);
        stored_.resize(std::fread(stored_.data(), 1, chunk_bytes, file_.get()));
        if (std::ferror(file_.get()) != 0) {
            const std::string cause = system_cause();
            throw_file_error(name_, "cannot read it: ", cause);
        }
    }

#ifdef RUNELINE_WITH_ZLIB
    void start_unpacking() {
        constexpr int gzip_window_bits = 16 + MAX_WBITS;
        if (inflateInit2(stream_.get(), gzip_window_bits) != Z_OK) {
            throw std::bad_alloc();
        }
        offer_stored();
    }

    void offer_stored() {
        stream_->next_in = reinterpret_cast<Bytef*>(stored_.data());
        stream_->avail_in = static_cast<uInt>(stored_.size());
    }

    /// A file may be several members in a row, as `cat` and parallel packers leave it.
    void unpack_to(std::string& text) {
        text.resize(text.size() + chunk_bytes);
        stream_->next_out = reinterpret_cast<Bytef*>(text.data() + text.size() - chunk_bytes);
        stream_->avail_out = chunk_bytes;
        while (stream_->avail_out > 0) {
            if (stream_->avail_in == 0) {
                read();
                offer_stored();
            }
            if (between_members_ && (stream_->avail_in == 0 || *stream_->next_in == 0)) {
                break;
            }
            const int status = inflate(stream_.get(), Z_NO_FLUSH);
            between_members_ = status == Z_STREAM_END && inflateReset(stream_.get()) == Z_OK;
            if (status != Z_OK && !between_members_) {
                throw_file_error(name_, "its gzip data is ", status == Z_BUF_ERROR ? "cut short" : "damaged");
            }
        }
        text.resize(text.size() - stream_->avail_out);
    }

    struct StreamEnder {
        void operator()(z_stream* stream) const {
            inflateEnd(stream);
            delete stream;
        }
    };

    std::unique_ptr<z_stream, StreamEnder> stream_{new z_stream()};
    bool between_members_ = false;
#else
    [[noreturn]] void start_unpacking() const {
        throw_file_error(name_, "it is gzipped, and this program was built without zlib; unpack it first");
    }

    [[noreturn]] void unpack_to(std::string& /*text*/) const {
        start_unpacking();
    }
#endif

    std::string name_;
    FileHandle file_;
    /// The bytes that were last read, as the file has them.
    std::string stored_;
    bool is_compressed_ = false;
};

}  // namespace runeline::detail
