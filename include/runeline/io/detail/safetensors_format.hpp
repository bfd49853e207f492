// Reads and writes the safetensors container: a header's length, a JSON header, then the tensors' bytes.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runeline/core/detail/elements.hpp"
#include "runeline/io/detail/json.hpp"
#include "runeline/memory/source.hpp"
#include "runeline/nn/weights.hpp"
#include "runeline/text/utf8.hpp"

namespace runeline::detail {

using Metadata = std::map<std::string, std::string>;

inline constexpr std::uint64_t max_header_bytes = std::uint64_t{16} << 20U;

/// Whether the file starts as safetensors do: the header's length is far below 2^32, and the header is an object.
inline bool is_safetensors(const ByteSource& source) {
    return source.size() > 8 && source.read_integer(4, 5) == std::uint64_t{'{'} << 32U;
}

/// Checks the whole header at once, and reads tensors on demand.
class SafetensorsReader {
public:
    explicit SafetensorsReader(ByteSource source) : source_(std::move(source)) {
        with_file_name(name(), [&] { read_header(); });
    }

    [[nodiscard]] const std::string& name() const { return source_.name(); }
    [[nodiscard]] const Metadata& metadata() const { return metadata_; }
    [[nodiscard]] const std::map<std::string, StoredTensor>& tensors() const { return tensors_; }

    [[nodiscard]] const ByteSource& source() const { return source_; }

private:
    void check_signature() const {
        require(source_.size() != 0, "the file is empty");
        const std::string start =
            source_.read_text(0, static_cast<std::size_t>(std::min<std::uint64_t>(source_.size(), 12)));
        require(!start.starts_with("PK\x03\x04"),
                "this is a zip archive, as from torch.save, not a safetensors file; write one with "
                "safetensors.torch.save_file");
        require(start != "version http", "this is a Git LFS pointer, not the file itself; run git lfs pull");
        require(start.size() > 8 && start[8] == '{', "this is not a safetensors file");
    }

    void read_header() {
        check_signature();
        const std::uint64_t length = source_.read_integer(0, 8);
        require(length <= max_header_bytes, "its header claims ", length, " bytes, and the limit is ",
                bytes_text(max_header_bytes));
        const Json header = parse_json(source_.read_text(8, static_cast<std::size_t>(length)), "its header");
        std::uint64_t total = 0;
        for (const auto& [key, entry] : header.items()) {
            try {
                total += key == "__metadata__" ? read_metadata(entry) : read_entry(key, entry, 8 + length);
            } catch (const InvalidInput& error) {
                throw_invalid(in_quotes(key), ": ", error.what());
            }
            require(total <= source_.size() - 8 - length, "its tensors overlap");
        }
    }

    std::uint64_t read_metadata(const Json& entry) {
        require(entry.is_object() || entry.is_null(), "it must map strings to strings");
        for (const auto& [key, value] : entry.items()) {
            metadata_[key] = checked_value<std::string>(value, key.c_str());
        }
        return 0;
    }

    static ElementType element_type(const std::string& code) {
        const std::map<std::string, ElementType> known{{"F32", ElementType::of<float>()},
                                                       {"F16", ElementType::of<Half>()},
                                                       {"BF16", ElementType::of<BFloat16>()},
                                                       {"F64", ElementType::of<double>()},
                                                       {"I64", ElementType::of<std::int64_t>()},
                                                       {"I32", ElementType::of<std::int32_t>()},
                                                       {"I16", ElementType::of<std::int16_t>()},
                                                       {"I8", ElementType::of<std::int8_t>()},
                                                       {"U64", ElementType::of<std::uint64_t>()},
                                                       {"U32", ElementType::of<std::uint32_t>()},
                                                       {"U16", ElementType::of<std::uint16_t>()},
                                                       {"U8", ElementType::of<std::uint8_t>()},
                                                       {"BOOL", {1, widen_bool}},
                                                       {"F8_E4M3", {1, widen_finite_float8<3, 7, true>}},
                                                       {"F8_E5M2", {1, widen_e5m2}},
                                                       {"F8_E8M0", {1, widen_e8m0}},
                                                       {"F8_E4M3FNUZ", {1, widen_finite_float8<3, 8, false>}},
                                                       {"F8_E5M2FNUZ", {1, widen_finite_float8<2, 16, false>}}};
        require(known.count(code) == 1, "its type is ", code, ", which this release does not know");
        return known.at(code);
    }

    /// Whether the type is complex, or a float of less than a byte. No network takes those.
    static bool is_passed_over(const std::string& code) {
        return code == "C64" || code == "F4" || code.starts_with("F6_");
    }

    /// Returns the tensor's bytes.
    std::uint64_t read_entry(const std::string& key, const Json& entry, std::uint64_t data_start) {
        if (is_passed_over(value_of<std::string>(entry, "dtype"))) {
            return 0;
        }
        std::vector<Index> extents;
        for (const Json& extent : array_member(entry, "shape")) {
            extents.push_back(checked_value<Index>(extent, "shape"));
        }
        const Json& offsets = array_member(entry, "data_offsets");
        require(offsets.size() == 2, "\"data_offsets\" must be a start and an end");
        const auto begin = static_cast<std::uint64_t>(checked_value<Index>(offsets[0], "data_offsets"));
        const auto end = static_cast<std::uint64_t>(checked_value<Index>(offsets[1], "data_offsets"));
        const StoredTensor tensor{Extents(extents), element_type(value_of<std::string>(entry, "dtype")),
                                  data_start + begin};
        require(end <= source_.size() - data_start, "the file is cut short: it has ", source_.size(),
                " bytes, and this tensor ends at byte ", data_start + end);
        require(begin <= end && tensor_bytes(tensor.extents, tensor.type.bytes) == end - begin, "a shape of ",
                extents_text(extents), " does not fit its bytes ", begin, " to ", end);
        tensors_[key] = tensor;
        return end - begin;
    }

    ByteSource source_;
    Metadata metadata_;
    std::map<std::string, StoredTensor> tensors_;
};

/// Writes tensors, reading a piece at a time.
inline void write_safetensors(const std::filesystem::path& path, std::span<const ParameterSpec> tensors,
                              const WeightReader& read, const Metadata& metadata) {
    Json header = {{"__metadata__", metadata}};
    std::size_t offset = 0;
    for (const ParameterSpec& tensor : tensors) {
        require(find_invalid_utf8(tensor.name) == std::string::npos, "a tensor's name is not UTF-8");
        const std::size_t end = offset + tensor.bytes();
        header[tensor.name] = {{"dtype", tensor.element == DataType::int8 ? "I8" : "F32"},
                               {"shape", std::vector<Index>(tensor.extents.begin(), tensor.extents.end())},
                               {"data_offsets", {offset, end}}};
        offset = end;
    }
    std::string text = header.dump();
    text.resize(aligned_size(text.size(), 8), ' ');
    const std::uint64_t length = text.size();
    require(length <= max_header_bytes, "the header would take ", length, " bytes, and the limit is ",
            bytes_text(max_header_bytes));
    AtomicFile file(path);
    file.write(&length, sizeof(length));
    file.write(text);
    for (std::size_t index = 0; index < tensors.size(); ++index) {
        read_as_stored(read, index, tensors[index],
                       [&](std::size_t /*offset*/, const void* data, std::size_t bytes) { file.write(data, bytes); });
    }
    file.commit();
}

}  // namespace runeline::detail
