// Reads values from an LMDB database.
#pragma once

#include <lmdb.h>

#include <optional>

#include "runeline/core/file.hpp"

namespace runeline::detail {

/// An open database, which threads may share. It takes no lock, so nothing may write to it meanwhile.
class Lmdb {
public:
    /// @param file such as "set/data.mdb".
    /// @throws FileError
    explicit Lmdb(const std::filesystem::path& file) : name_(path_text(file)) {
        MDB_env* environment = nullptr;
        check(mdb_env_create(&environment));
        environment_.reset(environment);
        check(mdb_env_open(environment, name_.c_str(), MDB_RDONLY | MDB_NOLOCK | MDB_NOSUBDIR | MDB_NORDAHEAD, 0));
        check_is_whole(file);
        const Transaction transaction = begin();
        check(mdb_dbi_open(transaction.get(), nullptr, 0, &database_));
    }

    static bool is_one(std::string_view start) {
        return start.size() >= 20 && start.substr(16, 4) == "\xDE\xC0\xEF\xBE";
    }

    [[nodiscard]] const std::string& name() const { return name_; }

    [[nodiscard]] std::size_t entries() const {
        MDB_stat statistics{};
        check(mdb_env_stat(environment_.get(), &statistics));
        return statistics.ms_entries;
    }

    [[nodiscard]] std::optional<std::string> find(std::string key) const {
        const Transaction transaction = begin();
        MDB_val wanted{key.size(), key.data()};
        MDB_val value{};
        const int status = mdb_get(transaction.get(), database_, &wanted, &value);
        if (status == MDB_NOTFOUND) {
            return std::nullopt;
        }
        check(status);
        if (value.mv_size > bytes_) {
            throw_file_error(name_, "the value of ", in_quotes(key), " is larger than the file");
        }
        return std::string(static_cast<const char*>(value.mv_data), value.mv_size);
    }

private:
    struct Closer {
        void operator()(MDB_env* environment) const { mdb_env_close(environment); }
        void operator()(MDB_txn* transaction) const { mdb_txn_abort(transaction); }
    };
    using Transaction = std::unique_ptr<MDB_txn, Closer>;

    void check(int status) const {
        if (status != MDB_SUCCESS) {
            throw_file_error(name_, "cannot read it as an LMDB database: ", mdb_strerror(status));
        }
    }

    /// The file is mapped, so a page past its end would kill the process.
    void check_is_whole(const std::filesystem::path& file) {
        MDB_envinfo information{};
        MDB_stat statistics{};
        check(mdb_env_info(environment_.get(), &information));
        check(mdb_env_stat(environment_.get(), &statistics));
        bytes_ = std::filesystem::file_size(file);
        if (information.me_last_pgno >= bytes_ / (std::max)(statistics.ms_psize, 1U)) {
            throw_file_error(name_, "it is cut short: it has ", bytes_, " bytes, for ", information.me_last_pgno + 1,
                             " pages");
        }
    }

    [[nodiscard]] Transaction begin() const {
        MDB_txn* transaction = nullptr;
        check(mdb_txn_begin(environment_.get(), nullptr, MDB_RDONLY, &transaction));
        return Transaction(transaction);
    }

    std::string name_;
    std::unique_ptr<MDB_env, Closer> environment_;
    MDB_dbi database_ = 0;
    std::uintmax_t bytes_ = 0;
};

}  // namespace runeline::detail
