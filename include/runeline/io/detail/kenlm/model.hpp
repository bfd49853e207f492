// Opens a KenLM binary as an n-gram model whose tables stay in the file.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <numeric>

#include "runeline/core/file.hpp"
#include "runeline/io/detail/kenlm/probing.hpp"
#include "runeline/io/detail/kenlm/trie.hpp"
#include "runeline/text/detail/ngram_expansion.hpp"

namespace runeline::detail {

/// The words end the file, in the order of their numbers, each with a zero byte after it.
template <class Form>
class KenlmLookup final : public NgramLookup {
public:
    KenlmLookup(std::shared_ptr<const void> owner, std::string name, const KenlmHeader& header, KenlmCursor& cursor)
        : owner_(std::move(owner)), name_(std::move(name)), tables_(header, cursor), text_(cursor.rest()) {
        require(text_.starts_with(std::string_view("<unk>\0", 6)) && tables_.words() > 0,
                "it is cut short or damaged: its words do not follow its tables");
        const std::string_view before_end = text_.substr(0, text_.size() - 1);
        require(text_.ends_with('\0') && find_word(before_end.substr(before_end.rfind('\0') + 1)) == word_count() - 1,
                "it is cut short or damaged: it does not end in the last of its ", word_count(), " words");
    }

    std::size_t find(std::span<const Symbol> words, NgramWeights* found) const override {
        return tables_.find(words, found);
    }

    [[nodiscard]] Symbol word_count() const override { return static_cast<Symbol>(tables_.words()); }

    [[nodiscard]] std::optional<Symbol> find_word(std::string_view word) const override {
        const std::optional<Symbol> found = word == "<unk>" ? 0 : tables_.find_word(kenlm_word_hash(word));
        return found && *found < word_count() ? found : std::nullopt;
    }

    [[nodiscard]] const Vocabulary& vocabulary() const override {
        if (!is_listed_) {
            const std::lock_guard lock(listing_);
            if (!is_listed_) {
                vocabulary_ = with_file_name(name_, [&] { return listed_words(); });
                is_listed_ = true;
            }
        }
        return vocabulary_;
    }

private:
    [[nodiscard]] RUNELINE_COLD Vocabulary listed_words() const {
        const auto found = static_cast<std::uint64_t>(std::count(text_.begin(), text_.end(), '\0'));
        require(found == word_count(), "it is damaged: it has ", found, " of its ", word_count(), " words");
        require(text_.find('\n') == std::string_view::npos, "it is damaged: a word holds a line break");
        Vocabulary words;
        words.reserve(word_count(), text_.size());
        for (std::string_view rest = text_; !rest.empty(); rest.remove_prefix(rest.find('\0') + 1)) {
            words.add(rest.substr(0, rest.find('\0')));
        }
        return words;
    }

    std::shared_ptr<const void> owner_;
    std::string name_;
    Form tables_;
    std::string_view text_;
    mutable std::mutex listing_;
    mutable std::atomic<bool> is_listed_ = false;
    mutable Vocabulary vocabulary_;
};

/// @param owner keeps `file` alive.
/// @throws InvalidInput
RUNELINE_COLD inline NgramModel open_kenlm(std::string_view file, const std::shared_ptr<const void>& owner,
                                           const std::string& name) {
    KenlmCursor cursor(file);
    const KenlmHeader header(cursor);
    auto model = std::make_shared<NgramTables>();
    if (header.is_trie()) {
        model->lookup = std::make_shared<KenlmLookup<KenlmTrie>>(owner, name, header, cursor);
    } else {
        model->lookup = std::make_shared<KenlmLookup<KenlmProbing>>(owner, name, header, cursor);
    }
    model->order = static_cast<int>(header.counts.size());
    model->listed = static_cast<Index>(std::accumulate(header.counts.begin(), header.counts.end(), std::uint64_t{0}));
    if (model->order > NgramContext::max_lookup_order) {
        return NgramExpansion::of(*model);
    }
    model->find_marks();
    return NgramModel(std::move(model));
}

}  // namespace runeline::detail
