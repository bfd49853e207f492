// Changes to the pretended machine and to the environment that last for one scope.
#pragma once

#include <cstdlib>

#include "simt.hpp"

namespace support {

class Pretence {
public:
    Pretence() = default;
    Pretence(const Pretence&) = delete;
    Pretence& operator=(const Pretence&) = delete;

    ~Pretence() {
        before_.live_graphs = simt::machine().live_graphs;
        simt::machine() = before_;
        for (const char* name : variables_) {
            unsetenv(name);
        }
    }

    simt::Machine* operator->() const { return &simt::machine(); }

    void set_variable(const char* name, const char* value) {
        setenv(name, value, 1);
        variables_.push_back(name);
    }

private:
    simt::Machine before_ = simt::machine();
    std::vector<const char*> variables_;
};

/// The machine, with the counts of `work` alone.
template <class Work>
simt::Machine traffic_of(const Work& work) {
    simt::Machine& machine = simt::machine();
    machine.allocations = machine.launches = machine.synchronizations = machine.pageable_uploads = 0;
    machine.graph_launches = machine.kernels_run = 0;
    machine.downloaded_bytes = 0;
    machine.vendor_calls.clear();
    work();
    return machine;
}

}  // namespace support
