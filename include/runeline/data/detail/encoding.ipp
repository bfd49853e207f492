// Converts text to UTF-8 through iconv.
#pragma once

#include <iconv.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "runeline/data/encoding.hpp"

namespace runeline {
namespace detail {

class Converter {
public:
    /// @throws InvalidInput if the system does not know the encoding.
    explicit Converter(const std::string& encoding)
        : encoding_(encoding), handle_(iconv_open("UTF-8", encoding.c_str())) {
        require(reinterpret_cast<std::intptr_t>(handle_) != -1, "the encoding ", in_quotes(encoding),
                " is not known; iconv --list names those that are, such as GBK, SHIFT_JIS and CP1252");
    }
    Converter(const Converter&) = delete;
    Converter& operator=(const Converter&) = delete;
    ~Converter() { iconv_close(handle_); }

    std::string to_utf8(std::string bytes, const std::string& name) {
        std::string text;
        std::array<char, 4096> piece{};
        char* source = bytes.data();
        for (std::size_t left = bytes.size(); left > 0;) {
            char* target = piece.data();
            std::size_t room = piece.size();
            const bool failed = iconv(handle_, &source, &left, &target, &room) == SIZE_MAX && errno != E2BIG;
            text.append(piece.data(), target);
            if (failed) {
                throw_file_error(message(name, ":", line_number_at(text, text.size())), "this is not ", encoding_,
                                 " text");
            }
        }
        return text;
    }

private:
    std::string encoding_;
    iconv_t handle_;
};

}  // namespace detail

RUNELINE_API TextEncoding encoding_named(const std::string& encoding) {
    static_cast<void>(detail::Converter(encoding));
    return {[encoding](std::string bytes, const std::string& name) {
        return detail::Converter(encoding).to_utf8(std::move(bytes), name);
    }};
}

}  // namespace runeline
