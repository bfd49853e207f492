#include "stop_signals.hpp"

#include <csignal>
#include <initializer_list>

namespace cli {
namespace {

volatile std::sig_atomic_t signalled = 0;

/// The handler stays in place for all but Ctrl-C, because `timeout` sends SIGTERM twice at once.
extern "C" void on_signal(int number) {
    signalled = 1;
    std::signal(number, number == SIGINT ? SIG_DFL : on_signal);
}

}  // namespace

void survive_failed_writes() {
#if !defined(_WIN32)
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
#endif
}

void catch_stop_signals() {
    std::signal(SIGINT, on_signal);
    std::signal(SIGTERM, on_signal);
#if !defined(_WIN32)
    std::signal(SIGPIPE, on_signal);
    // One that the caller ignores, as nohup does SIGHUP, stays ignored.
    for (const int number : {SIGHUP, SIGXCPU, SIGUSR1, SIGUSR2}) {
        if (std::signal(number, SIG_IGN) != SIG_IGN) {
            std::signal(number, on_signal);
        }
    }
#endif
}

bool stop_was_signalled() {
    return signalled != 0;
}

}  // namespace cli
