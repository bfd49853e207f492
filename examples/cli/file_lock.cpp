#include "file_lock.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

#include "runeline/core/error.hpp"
#include "runeline/core/path.hpp"

#if defined(_WIN32)
#include <io.h>
#include <share.h>
#include <sys/stat.h>
#else
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace cli {
namespace {

namespace rl = runeline;
namespace fs = std::filesystem;

#if defined(_WIN32)

/// Returns -1 on failure, with `errno` at EWOULDBLOCK if another process has the lock.
int open_locked(const fs::path& path) {
    const int file = _wsopen(path.c_str(), _O_RDWR | _O_CREAT | _O_TEMPORARY, _SH_DENYRW, _S_IREAD | _S_IWRITE);
    if (std::error_code ignored; file < 0 && errno == EACCES) {
        errno = fs::exists(path, ignored) ? EWOULDBLOCK : EACCES;
    }
    return file;
}

void remove_locked(const fs::path& /*path*/, int file) {
    _close(file);
}

#else

/// Whether `path` still names `file`, which the last holder may have removed between its opening and its locking.
bool is_still_named(int file, const fs::path& path) {
    struct stat opened {};
    struct stat named {};
    return fstat(file, &opened) != 0 || (stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino);
}

/// Returns -1 on failure, with `errno` at EWOULDBLOCK if another process has the lock. A file system that has no locks
/// lets everyone in.
int open_locked(const fs::path& path) {
    while (true) {
        // Another user's killed run may have left a file that this one can only read.
        const bool is_read_only = access(path.c_str(), F_OK) == 0 && access(path.c_str(), W_OK) != 0;
        const int file =
            open(path.c_str(), (is_read_only ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (file < 0) {
            return -1;
        }
        const bool is_taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!is_taken && is_still_named(file, path)) {
            return file;
        }
        close(file);
        if (is_taken) {
            errno = EWOULDBLOCK;
            return -1;
        }
    }
}

/// A file of that name that holds anything is someone else's.
void remove_locked(const fs::path& path, int file) {
    if (lseek(file, 0, SEEK_END) == 0) {
        unlink(path.c_str());
    }
    close(file);
}

#endif

}  // namespace

FileLock::FileLock(const fs::path& path) {
    const fs::path guarded = rl::written_path(path);
    hidden_ = guarded.parent_path() / ".";
    hidden_ += guarded.filename();
    hidden_ += ".runeline";
    descriptor_ = open_locked(hidden_);
    if (descriptor_ < 0 && errno != EWOULDBLOCK) {
        const std::string cause = std::generic_category().message(errno);
        rl::throw_file_error(rl::path_text(hidden_), "cannot make this lock file: ", cause);
    }
}

FileLock::~FileLock() {
    if (is_held()) {
        remove_locked(hidden_, descriptor_);
    }
}

void FileLock::require_held(const std::string& name) const {
    if (!is_held()) {
        rl::throw_file_error(name, "another run is writing it. Wait for that one to end, or choose another name");
    }
}

}  // namespace cli
