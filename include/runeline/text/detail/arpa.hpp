// Parses the ARPA text format of n-gram models, a line at a time.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runeline/text/detail/ngram_builder.hpp"
#include "runeline/text/number.hpp"

namespace runeline::detail {

inline constexpr std::int64_t max_ngrams = 4'000'000'000;

/// Stands for a log10 probability of minus infinity, which some toolkits write, and for anything below it.
inline constexpr float least_log10 = -999;

class ArpaParser {
public:
    /// No more n-grams are reserved for than a file of `file_bytes` can hold.
    explicit ArpaParser(std::uint64_t file_bytes) : most_reserved_(file_bytes / 4) {}

    /// Whatever comes before "\data\" or after "\end\" is passed over.
    void add_line(std::string_view line) {
        split(line);
        if (fields_.empty() || ended_) {
            return;
        }
        if (!started_) {
            started_ = fields_[0] == "\\data\\";
        } else if (fields_[0].starts_with('\\')) {
            start_section(fields_[0]);
        } else if (builder_) {
            add_ngram();
        } else {
            add_count();
        }
    }

    NgramModel finish() {
        require(started_, "it has no \\data\\ line, so it is not an ARPA language model");
        require(ended_ && builder_, "it ends before \\end\\, so it is cut short");
        return builder_->finish();
    }

private:
    /// Splits a line at spaces and tabs only: other white space may be a word.
    void split(std::string_view line) {
        fields_.clear();
        std::size_t start = 0;
        for (std::size_t end = 0; end <= line.size(); ++end) {
            if (end == line.size() || line[end] == ' ' || line[end] == '\t') {
                if (end > start) {
                    fields_.emplace_back(line.data() + start, end - start);
                }
                start = end + 1;
            }
        }
    }

    void add_count() {
        std::string joined;
        for (const std::string_view field : fields_) {
            joined += field;
        }
        const std::string expected = message("ngram", counts_.size() + 1, "=");
        const auto count = joined.starts_with(expected) ? parse_integer(joined.substr(expected.size())) : std::nullopt;
        require(count && *count >= 0, "expected \"ngram ", counts_.size() + 1, "=\" and a count");
        require(count_of(counts_) < max_ngram_order, "the order is at most ", max_ngram_order);
        require(*count <= max_ngrams - total_, "the model claims more than the limit of ", max_ngrams, " n-grams");
        total_ += *count;
        counts_.push_back(static_cast<std::size_t>(*count));
    }

    void start_section(std::string_view heading) {
        require(!counts_.empty(), "\\data\\ is followed by no count of n-grams");
        if (builder_) {
            require(listed_ == counts_[order_ - 1], "the header counts ", counts_[order_ - 1], " ", order_,
                    "-grams, but ", listed_, " are listed");
            builder_->finish_order();
        } else {
            std::vector<std::size_t> reserved = counts_;
            for (std::size_t& count : reserved) {
                count = static_cast<std::size_t>(std::min<std::uint64_t>(count, most_reserved_));
                most_reserved_ -= count;
            }
            builder_.emplace(std::move(reserved));
        }
        ended_ = ++order_ > counts_.size();
        listed_ = 0;
        const std::string expected = ended_ ? "\\end\\" : message("\\", order_, "-grams:");
        require(heading == expected, "expected ", expected, ", got ", in_quotes(heading));
    }

    static float log10_of(std::string_view field) {
        const std::optional<double> value = parse_decimal(field);
        if (!value && field != "-inf" && field != "-Infinity") {
            throw_invalid("expected a log10 probability, got ", in_quotes(field));
        }
        require(value.value_or(0) <= 99, "a log10 weight is at most 99, got ", value.value_or(0));
        return static_cast<float>(std::max<double>(value.value_or(least_log10), least_log10));
    }

    void add_ngram() {
        require(fields_.size() == order_ + 1 || fields_.size() == order_ + 2, "a ", order_,
                "-gram is a log10 probability, ", order_, order_ == 1 ? " word" : " words",
                " and perhaps a back-off, but this line has ", fields_.size(), " fields");
        require(++listed_ <= counts_[order_ - 1], "the header counts only ", counts_[order_ - 1], " ", order_,
                "-grams");
        builder_->add(std::span(fields_).subspan(1, order_), log10_of(fields_[0]),
                      fields_.size() == order_ + 2 ? log10_of(fields_.back()) : 0);
    }

    std::uint64_t most_reserved_;
    std::vector<std::string_view> fields_;
    bool started_ = false;
    bool ended_ = false;
    std::vector<std::size_t> counts_;
    std::int64_t total_ = 0;
    std::size_t order_ = 0;
    std::size_t listed_ = 0;
    std::optional<NgramBuilder> builder_;
};

}  // namespace runeline::detail
