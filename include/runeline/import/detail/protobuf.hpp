// Walks a protocol buffer in a file without loading it, so that a tensor's bytes are read only when they are needed.
#pragma once

#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include "runeline/core/file.hpp"
#include "runeline/core/half.hpp"

namespace runeline::detail {

/// Bytes [begin, end) of a file.
struct ByteRange {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    [[nodiscard]] std::uint64_t size() const { return end - begin; }
};

/// The fields of one message, in the file's order. Its errors are `InvalidInput` and name the byte.
class ProtobufFields {
public:
    ProtobufFields(const ByteSource& source, const ByteRange& range) : source_(source), rest_(range) {}

    /// False after the last field.
    bool next() {
        if (rest_.size() == 0) {
            return false;
        }
        start_ = rest_.begin;
        const std::uint64_t key = take_integer(rest_);
        number_ = key >> 3U;
        type_ = static_cast<Type>(key & 7U);
        require(number_ != 0 && number_ < (1U << 29U), "no field starts at byte ", start_);
        const std::uint64_t length = content_length();
        require(length <= rest_.size(), "the field at byte ", start_, " has ", length, " bytes, but only ",
                rest_.size(),
                rest_.end == source_.size() ? " follow; is the file cut short?" : " are left of its message");
        content_ = {rest_.begin, rest_.begin + length};
        rest_.begin = content_.end;
        return true;
    }

    /// The fields that have not been read yet.
    [[nodiscard]] const ByteRange& rest() const { return rest_; }

    [[nodiscard]] std::uint64_t number() const { return number_; }
    [[nodiscard]] bool holds_bytes() const { return type_ == Type::length_delimited; }

    [[nodiscard]] ByteRange bytes() const {
        expect(Type::length_delimited);
        return content_;
    }

    [[nodiscard]] ProtobufFields fields() const { return {source_, bytes()}; }

    [[nodiscard]] std::string text() const {
        constexpr std::size_t most_bytes = 4096;
        require(bytes().size() <= most_bytes, "the name at byte ", start_, " is past the limit of ", most_bytes,
                " bytes");
        return source_.read_text(content_.begin, static_cast<std::size_t>(content_.size()));
    }

    [[nodiscard]] float real() const {
        expect(Type::fixed32);
        return same_bits<float>(static_cast<std::uint32_t>(source_.read_integer(content_.begin, 4)));
    }

    /// Calls `visit(std::uint64_t)` for a single integer, or for each of a packed list.
    template <class Visit>
    void for_each_integer(const Visit& visit) const {
        for (ByteRange rest = type_ == Type::varint ? content_ : bytes(); rest.size() != 0;) {
            visit(take_integer(rest));
        }
    }

    /// The same for floats.
    template <class Visit>
    void for_each_real(const Visit& visit) const {
        const ByteRange range = type_ == Type::fixed32 ? content_ : bytes();
        require(range.size() % 4 == 0, "the list of floats at byte ", start_, " ends inside one");
        for (std::uint64_t offset = range.begin; offset < range.end; offset += 4) {
            visit(same_bits<float>(static_cast<std::uint32_t>(source_.read_integer(offset, 4))));
        }
    }

private:
    using Type = protozero::pbf_wire_type;

    void expect(Type type) const {
        require(type_ == type, "field ", number_, " at byte ", start_, " has the wrong type");
    }

    std::uint64_t take_integer(ByteRange& range) const {
        std::array<char, protozero::max_varint_length> bytes{};
        const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(bytes.size(), range.size()));
        source_.read(range.begin, bytes.data(), count);
        const char* position = bytes.data();
        try {
            const std::uint64_t value = protozero::decode_varint(&position, bytes.data() + count);
            range.begin += static_cast<std::uint64_t>(position - bytes.data());
            return value;
        } catch (const protozero::exception&) {
            throw_invalid("the number at byte ", range.begin, " has no end");
        }
    }

    std::uint64_t content_length() {
        if (type_ == Type::varint) {
            ByteRange after = rest_;
            take_integer(after);
            return after.begin - rest_.begin;
        }
        if (type_ == Type::length_delimited) {
            return take_integer(rest_);
        }
        require(type_ == Type::fixed32 || type_ == Type::fixed64, "no field starts at byte ", start_);
        return type_ == Type::fixed32 ? 4 : 8;
    }

    const ByteSource& source_;
    ByteRange rest_;
    ByteRange content_;
    std::uint64_t start_ = 0;
    std::uint64_t number_ = 0;
    Type type_ = Type::unknown;
};

}  // namespace runeline::detail
