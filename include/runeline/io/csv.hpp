// Streams a table of numbers from a CSV file of any size.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/core/random.hpp"
#include "runeline/io/csv_dialect.hpp"
#include "runeline/io/detail/table/row_shuffler.hpp"
#include "runeline/io/detail/text/line_stream.hpp"

namespace runeline {

/// One pass over a file, in under a megabyte. It passes over blank rows, and over a title and a header before the first
/// row of numbers, and over the unnamed column of row numbers that pandas and R write. Fields may be quoted.
class CsvReader {
public:
    /// Opens a file, and finds its header and dialect.
    /// @throws FileError if the file cannot be read or has no row of numbers at its start.
    explicit CsvReader(const std::filesystem::path& path, const CsvOptions& options = {});

    /// The number of values in a row.
    [[nodiscard]] Index columns() const { return columns_; }
    /// The columns' names, which are empty if there is no header.
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

    /// Fills as many whole rows of `values` as there are, and returns how many.
    /// @throws FileError naming the line and column of a field that is no finite number, or a row of another length.
    Index read(std::span<float> values);

private:
    void read_head();

    void pass_over_header();

    /// "price" above "1,5" is either one column, or a title above two.
    void check_commas_delimit() const;

    /// Drops a title that was taken for the header, and a column of row numbers.
    void settle_columns();

    bool next_row();

    /// If the first rows were all whole numbers, the first mark that is met decides.
    float number_in(Index column);

    [[noreturn]] void reject_field(Index column, std::string_view field, bool is_too_large) const;

    template <class... Parts>
    [[noreturn]] void reject_row(const Parts&... parts) const;

    detail::LineStream lines_;
    CsvOptions options_;
    /// The first rows that are not blank, and their line numbers.
    std::vector<std::string> head_;
    std::vector<Index> head_numbers_;
    std::size_t next_in_head_ = 0;
    Index line_number_ = 0;
    /// 1 if row numbers come first.
    Index first_column_ = 0;
    Index columns_ = 0;
    std::vector<std::string> names_;
    std::vector<std::string_view> fields_;
};

/// The settings of a `ShuffledCsv`.
struct ShuffleOptions {
    /// The memory that holds rows. A larger table goes through a scratch file, of four bytes a value.
    std::size_t window_bytes = std::size_t{16} << 20U;
    /// This many rows from all over the file are kept out of the pass, to measure on. Every seed keeps out the same.
    Index held_out_rows = 0;
};

/// One pass over a file's rows in a random order, which owes nothing to the file's own.
class ShuffledCsv {
public:
    /// Reads all the rows that `reader` has left.
    /// @throws FileError as `CsvReader::read` does, or if the temporary folder has no room for the scratch file.
    ShuffledCsv(CsvReader reader, std::uint64_t seed, const ShuffleOptions& options = {});

    /// Reads all the rows that `reader` has left, with a window of `window_bytes` and none held out.
    ShuffledCsv(CsvReader reader, std::uint64_t seed, std::size_t window_bytes);

    [[nodiscard]] Index columns() const { return columns_; }
    /// The values of the rows that were kept out, row after row.
    [[nodiscard]] const std::vector<float>& held_out() const { return held_out_; }

    /// Fills as many whole rows of `values` as there are, and returns how many.
    Index read(std::span<float> values);

private:
    Index columns_;
    detail::RowShuffler shuffler_;
    std::vector<float> held_out_;
};

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/csv.ipp"
#endif
