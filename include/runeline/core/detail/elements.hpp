// The number types that tensor files hold, and their conversion to float.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "runeline/core/file.hpp"
#include "runeline/core/half.hpp"
#include "runeline/core/view.hpp"

namespace runeline::detail {

static_assert(std::endian::native == std::endian::little, "runeline's file formats need a little-endian machine");

/// How to read one element.
struct ElementType {
    std::size_t bytes = 0;
    double (*convert)(const void*) = nullptr;
    bool big_endian = false;

    template <class Stored>
    static constexpr ElementType of() {
        return {sizeof(Stored), widen<Stored>};
    }

    template <class Stored>
    static double widen(const void* data) {
        Stored value{};
        std::memcpy(static_cast<void*>(&value), data, sizeof(Stored));
        if constexpr (std::is_arithmetic_v<Stored>) {
            return static_cast<double>(value);
        } else {
            return to_float(value);
        }
    }
};

/// Reads a byte as 1, or as 0 if it is zero.
inline double widen_bool(const void* data) {
    return *static_cast<const unsigned char*>(data) != 0 ? 1 : 0;
}

/// The magnitude of an 8-bit float that has a sign bit, and `mantissa_bits` after its exponent.
inline double float8_magnitude(unsigned byte, unsigned mantissa_bits, int bias) {
    const unsigned exponent = (byte & 0x7FU) >> mantissa_bits;
    const unsigned mantissa = (byte & ((1U << mantissa_bits) - 1)) + (exponent == 0 ? 0 : 1U << mantissa_bits);
    return std::ldexp(mantissa, static_cast<int>((std::max)(exponent, 1U)) - bias - static_cast<int>(mantissa_bits));
}

/// An 8-bit float without infinities. Its NaN takes the place of the negative zero, or else of the largest magnitude.
template <unsigned MantissaBits, int Bias, bool HasNegativeZero>
double widen_finite_float8(const void* data) {
    const unsigned byte = *static_cast<const unsigned char*>(data);
    if (HasNegativeZero ? (byte & 0x7FU) == 0x7FU : byte == 0x80U) {
        return std::numeric_limits<double>::quiet_NaN();
    }
    return (byte >= 0x80U ? -1 : 1) * float8_magnitude(byte, MantissaBits, Bias);
}

/// Reads an E5M2 float, which is the upper byte of a half.
inline double widen_e5m2(const void* data) {
    return to_float(Half{static_cast<std::uint16_t>(*static_cast<const unsigned char*>(data) << 8U)});
}

/// Reads an E8M0 float, which is a power of two.
inline double widen_e8m0(const void* data) {
    const int byte = *static_cast<const unsigned char*>(data);
    return byte == 0xFF ? std::numeric_limits<double>::quiet_NaN() : std::ldexp(1.0, byte - 127);
}

/// The bytes of a tensor, or `UINT64_MAX` if it is absurdly large.
inline std::uint64_t tensor_bytes(const Extents& extents, std::size_t element_bytes) {
    auto bytes = static_cast<double>(element_bytes);
    for (const Index extent : extents) {
        bytes *= static_cast<double>(std::max<Index>(extent, 1));
    }
    return bytes > 0x1p62 ? UINT64_MAX : static_cast<std::uint64_t>(extents.elements()) * element_bytes;
}

inline void read_floats(const ByteSource& source, std::uint64_t offset, const ElementType& type,
                        std::span<float> values) {
    if (type.convert == ElementType::widen<float> && !type.big_endian) {
        source.read(offset, values.data(), values.size_bytes());
        return;
    }
    constexpr std::size_t piece = 16384;
    for (std::size_t first = 0; first < values.size(); first += piece) {
        const std::size_t length = (std::min)(piece, values.size() - first);
        std::string bytes = source.read_text(offset + first * type.bytes, length * type.bytes);
        for (std::size_t index = 0; index < length; ++index) {
            char* element = bytes.data() + index * type.bytes;
            std::reverse(element, element + (type.big_endian ? type.bytes : 0));
            values[first + index] = static_cast<float>(type.convert(element));
        }
    }
}

/// A tensor in a file. The reader has checked that the file is large enough for it.
struct StoredTensor {
    Extents extents;
    ElementType type;
    /// From the start of the file.
    std::uint64_t offset = 0;

    void read(const ByteSource& source, Index first, std::span<float> values) const {
        read_floats(source, offset + to_size(first) * type.bytes, type, values);
    }

    /// Allocates a float for each element.
    /// @throws OutOfMemory naming the file.
    [[nodiscard]] std::vector<float> room_for_whole(const ByteSource& source) const {
        std::vector<float> values;
        resize_for_file(values, to_size(extents.elements()), source.name(),
                        message("its array of ", extents_text(extents), " as floats"));
        return values;
    }

    [[nodiscard]] std::vector<float> read_whole(const ByteSource& source) const {
        std::vector<float> values = room_for_whole(source);
        read(source, 0, values);
        return values;
    }
};

inline void check_finite(const std::string& tensor, std::span<const float> values) {
    if (!std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); })) {
        throw_invalid("the tensor ", in_quotes(tensor), " holds NaN or infinity");
    }
}

}  // namespace runeline::detail
