// Finds a table's header and dialect, reads its rows and shuffles them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/io/csv.hpp"
#include "runeline/io/detail/table/dialect.hpp"

namespace runeline {

template <class... Parts>
void CsvReader::reject_row(const Parts&... parts) const {
    throw_file_error(message(lines_.name(), ":", line_number_), parts...);
}

RUNELINE_API CsvReader::CsvReader(const std::filesystem::path& path, const CsvOptions& options)
    : lines_(path), options_(options) {
    read_head();
    with_file_name(lines_.name(), [&] {
        options_.delimiter = options.delimiter != 0 ? options.delimiter : detail::find_delimiter(head_);
        pass_over_header();
        if (options.delimiter == 0) {
            check_commas_delimit();
        }
        settle_columns();
        if (options.decimal_mark == 0) {
            options_.decimal_mark =
                detail::find_decimal_mark(std::span(head_).subspan(next_in_head_), options_.delimiter);
        }
    });
}

RUNELINE_API Index CsvReader::read(std::span<float> values) {
    Index rows = 0;
    for (; (rows + 1) * columns_ <= detail::count_of(values) && next_row(); ++rows) {
        if (detail::count_of(fields_) != first_column_ + columns_) {
            reject_row("it has ", fields_.size(), " values, and the first row has ", first_column_ + columns_);
        }
        for (Index column = 0; column < columns_; ++column) {
            values[detail::to_size(rows * columns_ + column)] = number_in(column);
        }
    }
    return rows;
}

RUNELINE_API void CsvReader::read_head() {
    constexpr std::size_t most_rows = 200;
    for (std::size_t bytes = 0; head_.size() < most_rows && bytes < (std::size_t{1} << 19U);) {
        const std::optional<std::string_view> line = lines_.next();
        if (!line) {
            break;
        }
        if (!detail::is_blank_row(*line)) {
            bytes += head_.emplace_back(*line).size();
            head_numbers_.push_back(lines_.number());
        }
    }
}

RUNELINE_API void CsvReader::pass_over_header() {
    for (; next_in_head_ < head_.size(); ++next_in_head_) {
        detail::split_numbers(head_[next_in_head_], options_.delimiter, fields_);
        const bool precedes_decimals =
            next_in_head_ + 1 < head_.size() && head_[next_in_head_ + 1].find('.') != std::string::npos;
        if (detail::is_data(fields_) && !(names_.empty() && precedes_decimals && detail::counts_columns(fields_))) {
            columns_ = detail::count_of(fields_);
            return;
        }
        names_.assign(fields_.begin(), fields_.end());
    }
    throw_invalid(head_.empty() ? "the file has no rows" : "no row at its start is made of numbers");
}

RUNELINE_API void CsvReader::check_commas_delimit() const {
    const auto has_point = [](const std::string& row) { return row.find('.') != std::string::npos; };
    require(options_.delimiter != ',' || names_.size() != 1 || columns_ != 2 ||
                std::any_of(head_.begin(), head_.end(), has_point),
            "the header has one name, so the commas may mark decimals or part columns; set the delimiter");
}

RUNELINE_API void CsvReader::settle_columns() {
    std::vector<std::string_view> with_empty_ones;
    detail::split_fields(head_[next_in_head_], options_.delimiter, with_empty_ones);
    if (detail::count_of(names_) > columns_ && names_.size() <= with_empty_ones.size()) {
        line_number_ = head_numbers_[next_in_head_];
        reject_field(columns_, "", false);
    }
    names_.resize(detail::count_of(names_) == columns_ ? names_.size() : 0);
    if (names_.size() >= 2 && names_[0].empty() &&
        detail::starts_with_row_numbers(std::span(head_).subspan(next_in_head_), options_.delimiter)) {
        names_.erase(names_.begin());
        first_column_ = 1;
        --columns_;
    }
}

RUNELINE_API bool CsvReader::next_row() {
    if (next_in_head_ < head_.size()) {
        line_number_ = head_numbers_[next_in_head_];
        detail::split_numbers(head_[next_in_head_++], options_.delimiter, fields_);
        return true;
    }
    std::optional<std::string_view> line = lines_.next();
    while (line && detail::is_blank_row(*line)) {
        line = lines_.next();
    }
    line_number_ = lines_.number();
    detail::split_numbers(line.value_or(""), options_.delimiter, fields_);
    return line.has_value();
}

RUNELINE_API float CsvReader::number_in(Index column) {
    const std::string_view field = fields_[detail::to_size(first_column_ + column)];
    if (const std::size_t mark = options_.decimal_mark == 0 ? field.find_first_of(".,") : std::string_view::npos;
        mark != std::string_view::npos) {
        if (detail::is_mark_doubtful(field, options_.delimiter, true)) {
            reject_row(detail::doubtful_mark_text(field));
        }
        options_.decimal_mark = field[mark];
    }
    const std::optional<double> number = detail::number_of_field(field, options_.decimal_mark == ',' ? ',' : '.');
    if (!number || std::abs(*number) > (std::numeric_limits<float>::max)()) {
        reject_field(column, field, number.has_value());
    }
    return static_cast<float>(*number);
}

RUNELINE_API void CsvReader::reject_field(Index column, std::string_view field, bool is_too_large) const {
    const bool has_marks = field.find_first_not_of("0123456789.,", 1) == std::string_view::npos &&
                           field.find_first_of(".,") != std::string_view::npos;
    const std::string place = message("column ", first_column_ + column + 1,
                                      names_.empty() ? "" : " (" + names_[detail::to_size(column)] + ")");
    if (field.empty()) {
        reject_row(place, " is empty");
    }
    reject_row(place, " holds ", in_quotes(field.substr(0, 40)),
               is_too_large ? ", which is too large for a float" : ", which is not a finite number",
               has_marks && !is_too_large ? "; use one decimal mark throughout, and no thousands separators" : "");
}

RUNELINE_API ShuffledCsv::ShuffledCsv(CsvReader reader, std::uint64_t seed, const ShuffleOptions& options)
    : columns_(reader.columns()), shuffler_(columns_, seed, options.window_bytes) {
    Random sampler(RandomKey().child(0));
    std::vector<float> row(detail::to_size(columns_));
    for (Index number = 0; reader.read(row) == 1; ++number) {
        if (number < options.held_out_rows) {
            held_out_.insert(held_out_.end(), row.begin(), row.end());
            continue;
        }
        // Reservoir sampling: the row that loses its place joins the pass.
        if (const Index place = sampler.integer(0, number); place < options.held_out_rows) {
            std::swap_ranges(row.begin(), row.end(), held_out_.data() + place * columns_);
        }
        shuffler_.add(row);
    }
    shuffler_.finish();
}

RUNELINE_API ShuffledCsv::ShuffledCsv(CsvReader reader, std::uint64_t seed, std::size_t window_bytes)
    : ShuffledCsv(std::move(reader), seed, ShuffleOptions{window_bytes}) {}

RUNELINE_API Index ShuffledCsv::read(std::span<float> values) {
    Index rows = 0;
    for (; (rows + 1) * columns_ <= detail::count_of(values); ++rows) {
        const std::span<const float> row = shuffler_.next();
        if (row.empty()) {
            break;
        }
        std::copy(row.begin(), row.end(), values.data() + rows * columns_);
    }
    return rows;
}

}  // namespace runeline
