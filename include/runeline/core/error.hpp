// The exceptions that the library throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>

#include "runeline/core/message.hpp"

namespace runeline {

/// The base of every failure that the library reports, apart from `OutOfMemory`.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An argument that cannot be used: a wrong shape, a NaN, an option out of range.
class InvalidInput : public Error {
public:
    using Error::Error;
};

/// A file that is missing, damaged, past a limit or cannot be written. The message starts with its name.
class FileError : public Error {
public:
    using Error::Error;
};

/// A weight or a value that is too large for fp16. The message names the layer.
class Overflow : public Error {
public:
    using Error::Error;
};

/// An allocation that failed, or work that was refused because it would not fit. The object that asked for it stays
/// usable.
class OutOfMemory : public std::bad_alloc {
public:
    /// @param text the message.
    /// @param requested_bytes the size of the allocation or the work that did not fit.
    /// @param fitting_batch a smaller batch that would fit, or 0.
    OutOfMemory(const std::string& text, std::size_t requested_bytes, std::int64_t fitting_batch = 0)
        // NOLINTNEXTLINE(bugprone-throw-keyword-missing): the member is a string whose copy cannot throw.
        : text_(text), requested_(requested_bytes), fitting_batch_(fitting_batch) {}

    /// What was needed, what was free and what to do.
    [[nodiscard]] const char* what() const noexcept override { return text_.what(); }
    /// The size of the allocation or the work that did not fit.
    [[nodiscard]] std::size_t requested_bytes() const noexcept { return requested_; }
    /// A smaller batch that would fit; 0 if there is none, or it is not known.
    [[nodiscard]] std::int64_t fitting_batch() const noexcept { return fitting_batch_; }

private:
    std::runtime_error text_;  // Copies without throwing, as an exception must.
    std::size_t requested_;
    std::int64_t fitting_batch_;
};

namespace detail {

[[noreturn]] RUNELINE_COLD inline void throw_invalid_parts(std::initializer_list<MessagePart> parts) {
    throw InvalidInput(join_parts(parts));
}

}  // namespace detail

/// Throws `InvalidInput` with the strings and numbers of `parts` as its message.
template <class... Parts>
[[noreturn]] void throw_invalid(const Parts&... parts) {
    detail::throw_invalid_parts({parts...});
}

/// Throws `InvalidInput` unless `condition` holds. Pass plain parts, so that a passing check builds no string.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
    if (!condition) {
        detail::throw_invalid_parts({parts...});
    }
}

/// Throws `FileError` with the message "name: " and then the strings and numbers of `parts`.
template <class... Parts>
[[noreturn]] void throw_file_error(const std::string& name, const Parts&... parts) {
    throw FileError(message(name, ": ", parts...));
}

/// Returns `work()`. An `InvalidInput` from it is thrown on as a `FileError` that starts with `name`.
template <class Work>
auto with_file_name(const std::string& name, const Work& work) {
    try {
        return work();
    } catch (const InvalidInput& error) {
        throw_file_error(name, error.what());
    }
}

}  // namespace runeline
