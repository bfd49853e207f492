// Data-parallel training on the CPU, between the processes that mpirun starts.
#pragma once

// The C++ bindings were removed from the standard, and would need a library of their own.
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "runeline/cpu/device.hpp"
#include "runeline/train/patience.hpp"

namespace runeline {

/// A communicator policy for `Cpu`. Copies share it. Make it, and train, on the main thread.
///
/// It starts MPI unless the program has, and then also ends it, but not while an exception is on its way: a process
/// that exits without ending MPI makes mpirun stop the other ranks.
class Mpi {
public:
    explicit Mpi(const Patience& patience = default_rank_timeout, MPI_Comm group = MPI_COMM_WORLD)
        : state_(std::make_shared<State>(patience, group)) {}

    [[nodiscard]] int rank() const { return state_->rank; }
    [[nodiscard]] int ranks() const { return state_->ranks; }

    /// Among the ranks on this machine, as for choosing a GPU.
    [[nodiscard]] int local_rank() const { return state_->local_rank; }

    void sum(const Cpu& /*cpu*/, double* values, Index count) const {
        const std::size_t earlier = state_->requests.size();
        start(values, count, MPI_DOUBLE);
        finish_from(earlier);
    }

    /// MPI moves data only inside its calls, so each new sum also gives the earlier ones a turn.
    void start_sum(const Cpu& /*cpu*/, float* values, Index count) const {
        start(values, count, MPI_FLOAT);
        static_cast<void>(are_done_from(0));
    }

    void wait(const Cpu& /*cpu*/) const { finish_from(0); }

    /// From rank 0 to all.
    void broadcast(std::span<std::byte> bytes) const {
        check(MPI_Ibcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, state_->group,
                         &state_->requests.emplace_back()));
        finish_from(0);
    }

private:
    struct State {
        State(Patience own, MPI_Comm given) : patience(std::move(own)) {
            int started = 0;
            MPI_Initialized(&started);
            if (int provided = 0; started == 0) {
                check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
                ends_mpi = true;
            }
            check(MPI_Comm_dup(given, &group));
            MPI_Comm_set_errhandler(group, MPI_ERRORS_RETURN);
            MPI_Comm_rank(group, &rank);
            MPI_Comm_size(group, &ranks);
            MPI_Comm machine = MPI_COMM_NULL;
            check(MPI_Comm_split_type(group, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine));
            MPI_Comm_rank(machine, &local_rank);
            MPI_Comm_free(&machine);
        }
        State(const State&) = delete;
        State& operator=(const State&) = delete;

        ~State() {
            int ended = 0;
            MPI_Finalized(&ended);
            if (ended == 0 && requests.empty() && std::uncaught_exceptions() == 0) {
                MPI_Comm_free(&group);
                static_cast<void>(ends_mpi && MPI_Finalize() == MPI_SUCCESS);
            }
        }

        Patience patience;
        MPI_Comm group = MPI_COMM_NULL;
        int rank = 0;
        int ranks = 1;
        int local_rank = 0;
        bool ends_mpi = false;
        std::vector<MPI_Request> requests;
    };

    static void check(int status) {
        if (status != MPI_SUCCESS) {
            std::array<char, MPI_MAX_ERROR_STRING> text{};
            int length = 0;
            MPI_Error_string(status, text.data(), &length);
            throw RankLost(message("MPI failed: ", text.data(), ". Another rank may have died"));
        }
    }

    /// MPI counts in `int`.
    template <class T>
    void start(T* values, Index count, MPI_Datatype type) const {
        constexpr Index most = Index{1} << 28U;
        for (Index first = 0; first < count; first += most) {
            check(MPI_Iallreduce(MPI_IN_PLACE, values + first, static_cast<int>((std::min)(most, count - first)), type,
                                 MPI_SUM, state_->group, &state_->requests.emplace_back()));
        }
    }

    [[nodiscard]] bool are_done_from(std::size_t first) const {
        int done = 0;
        check(MPI_Testall(static_cast<int>(state_->requests.size() - first), state_->requests.data() + first, &done,
                          MPI_STATUSES_IGNORE));
        return done != 0;
    }

    void finish_from(std::size_t first) const {
        detail::await_ranks(rank(), state_->patience, [&] { return are_done_from(first); });
        state_->requests.resize(first);
    }

    std::shared_ptr<State> state_;
};

}  // namespace runeline
