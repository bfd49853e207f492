// The extension module, and the Python exceptions that stand for the library's.
#include "bindings.hpp"
#include "runeline/core/version.hpp"
#include "runeline/cpu/device.hpp"

namespace bindings {
namespace {

/// A message may quote bytes that are not UTF-8, from a file or its name.
void set_error(PyObject* type, std::string_view text) {
    const nb::object decoded = nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
    PyErr_SetObject(type, decoded.ptr());
}

PyObject* type_of_file_error(std::string_view text) {
    const auto is_due_to = [&](std::errc cause) { return text.ends_with(std::make_error_code(cause).message()); };
    if (is_due_to(std::errc::no_such_file_or_directory)) {
        return PyExc_FileNotFoundError;
    }
    return is_due_to(std::errc::permission_denied) ? PyExc_PermissionError : PyExc_ValueError;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const rl::FileError& error) {
        set_error(type_of_file_error(error.what()), error.what());
    } catch (const rl::InvalidInput& error) {
        set_error(PyExc_ValueError, error.what());
    } catch (const rl::OutOfMemory& error) {
        set_error(PyExc_MemoryError, error.what());
    }
}

}  // namespace
}  // namespace bindings

NB_MODULE(_core, module) {
    namespace rl = runeline;
    // A daemon thread may hold objects until the process ends.
    nanobind::set_leak_warnings(false);
    nanobind::register_exception_translator(bindings::translate);
    module.attr("version") = rl::message(rl::version_major, ".", rl::version_minor, ".", rl::version_patch);
    nanobind::class_<rl::Cpu>(module, "Cpu").def("__init__", [](rl::Cpu* self, int threads) {
        new (self) rl::Cpu({.threads = threads});
    });
    bindings::bind_text(module);
    bindings::bind_search(module);
    bindings::bind_reading(module);
}
