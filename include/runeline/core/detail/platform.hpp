// Every call to the operating system that the standard library lacks, but for those in kernel32.hpp.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#if defined(_WIN32)
#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#else
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#if !defined(_WIN32) && !defined(__GLIBC__)
extern "C" char** environ;
#endif
#if defined(__linux__)
#include <sched.h>
#endif

namespace runeline::detail {

/// The cores that this process may run on.
inline int available_cores() {
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    return cores > 0 ? cores : 1;
}

/// Weights and activations are swept too fast for the TLB's small pages. Only whole pages inside the block are asked
/// for, so the process grows by no more than the block. A refusal changes nothing.
inline void ask_for_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
    constexpr std::size_t page = std::size_t{2} << 20U;
    if (std::align(page, page, data, bytes) != nullptr) {
        madvise(data, bytes / page * page, MADV_HUGEPAGE);
    }
#endif
}

/// Gives the pages inside a large block that is about to be freed back to the system. glibc would keep them for a later
/// block that fits, so every size that an arena has outgrown would stay in the process.
inline void discard_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
    constexpr std::size_t least_bytes = std::size_t{1} << 20U;
    constexpr std::size_t largest_page = std::size_t{64} << 10U;
    if (bytes >= least_bytes && std::align(largest_page, largest_page, data, bytes) != nullptr) {
        madvise(data, bytes / largest_page * largest_page, MADV_DONTNEED);
    }
#endif
}

/// The process ID. It is constant on Windows, which has no `fork()`.
inline std::int64_t process_number() {
#if defined(_WIN32)
    return 0;
#else
    return getpid();
#endif
}

inline void unmap_page([[maybe_unused]] char* page) {
#if defined(MADV_WIPEONFORK)
    if (page != nullptr) {
        munmap(page, 1);
    }
#endif
}

/// A page that a child of `fork()` finds filled with zeros. Null if the system has none.
inline char* map_page_cleared_by_fork() {
#if defined(MADV_WIPEONFORK)
    void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
        // Some emulators accept any advice and follow none, which advice that does not exist shows.
        if (madvise(page, 1, -1) != 0 && madvise(page, 1, MADV_WIPEONFORK) == 0) {
            return static_cast<char*>(page);
        }
        munmap(page, 1);
    }
#endif
    return nullptr;
}

/// Maps an open file for reading. Null where that is not possible.
inline char* map_file([[maybe_unused]] std::FILE* file, [[maybe_unused]] std::size_t bytes) {
#if defined(_WIN32)
    return nullptr;
#else
    void* const data = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, fileno(file), 0);
    return data == MAP_FAILED ? nullptr : static_cast<char*>(data);  // NOLINT(performance-no-int-to-ptr)
#endif
}

inline void unmap_file([[maybe_unused]] char* data, [[maybe_unused]] std::size_t bytes) {
#if !defined(_WIN32)
    if (data != nullptr) {
        munmap(data, bytes);
    }
#endif
}

/// Opens in binary mode, to read or to create a file that does not exist yet. Null on failure, with `errno` set.
template <class Path>
std::FILE* open_file(const Path& path, bool create) {
#if defined(_WIN32)
    if (!create) {
        return _wfopen(path.c_str(), L"rb");
    }
    // The C library that MinGW links by default ignores the "x" of a mode.
    const int file = _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
    return file < 0 ? nullptr : _fdopen(file, "wb");
#else
    return std::fopen(path.c_str(), create ? "wbx" : "rb");
#endif
}

/// Creates a file to write and read, which is gone once it is closed. Null on failure, with `errno` set.
template <class Path>
std::FILE* open_scratch_file(const Path& path) {
#if defined(_WIN32)
    const int file =
        _wopen(path.c_str(), _O_RDWR | _O_CREAT | _O_EXCL | _O_BINARY | _O_TEMPORARY, _S_IREAD | _S_IWRITE);
    return file < 0 ? nullptr : _fdopen(file, "w+b");
#else
    const int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file < 0 || unlink(path.c_str()) != 0 ? nullptr : fdopen(file, "w+b");
#endif
}

inline bool seek_file(std::FILE* file, std::int64_t offset) {
#if defined(_WIN32)
    return _fseeki64(file, offset, SEEK_SET) == 0;
#else
    return fseeko(file, offset, SEEK_SET) == 0;
#endif
}

/// Returns once the file's bytes would survive a power cut.
inline bool flush_to_disk(std::FILE* file) {
#if defined(_WIN32)
    return std::fflush(file) == 0 && _commit(_fileno(file)) == 0;
#else
    return std::fflush(file) == 0 && fsync(fileno(file)) == 0;
#endif
}

/// Reads the start of a file under /proc or /sys without allocating. Returns its length, and 0 off Linux.
inline std::size_t read_system_file([[maybe_unused]] const char* path, [[maybe_unused]] char* text,
                                    [[maybe_unused]] std::size_t capacity) {
#if defined(__linux__)
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        const ssize_t length = read(file, text, capacity);
        close(file);
        return length < 0 ? 0 : static_cast<std::size_t>(length);
    }
#endif
    return 0;
}

/// Whether a path under /proc or /sys exists. False off Linux.
inline bool system_path_exists([[maybe_unused]] const char* path) {
#if defined(__linux__)
    return access(path, F_OK) == 0;
#else
    return false;
#endif
}

/// Every environment variable, as "NAME=value".
inline std::vector<std::string> environment_variables() {
    std::vector<std::string> variables;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        variables.emplace_back(*entry);
    }
    return variables;
}

inline std::string library_file(const std::string& name, int major) {
    return "lib" + name + ".so." + std::to_string(major);
}

/// A shared library that stays loaded until the process ends.
class SharedLibrary {
public:
    /// If the process has `symbol` already, as when the library was linked, that copy is used and `file` is not opened.
    SharedLibrary(const std::string& file, [[maybe_unused]] const char* symbol) {
#if defined(_WIN32)
        failure_ = file + ": loading a library at run time is not supported on Windows";
#else
        if (find(symbol) == nullptr) {
            handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
            failure_ = handle_ == nullptr ? dlerror() : "";
        }
#endif
    }

    /// The loader's error, or empty if the library is loaded.
    [[nodiscard]] const std::string& failure() const {
        return failure_;
    }

    /// The address of `symbol`, or null if it is missing.
    [[nodiscard]] void* find([[maybe_unused]] const char* symbol) const {
#if defined(_WIN32)
        return handle_;
#else
        return dlsym(handle_ == nullptr ? RTLD_DEFAULT : handle_, symbol);
#endif
    }

private:
    void* handle_ = nullptr;
    std::string failure_;
};

}  // namespace runeline::detail
