// The compact form of an n-gram model: its tables as they lie in memory, so that loading is reading and checking.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <string_view>

#include "runeline/core/file.hpp"
#include "runeline/text/ngram_model.hpp"

namespace runeline::detail {

inline constexpr std::string_view compact_ngrams_magic = "runeline n-grams";

/// It follows the magic text. After it come the states, the arcs and the words.
struct CompactNgramsHeader {
    std::uint32_t version = 1;
    std::uint32_t order = 0;
    /// The number of states, with an extra one that ends the last state's arcs.
    std::uint32_t states = 0;
    std::uint32_t arcs = 0;
    std::uint64_t word_bytes = 0;
    std::uint64_t checksum = 0;

    [[nodiscard]] std::uint64_t file_bytes() const {
        return compact_ngrams_magic.size() + sizeof(*this) + std::uint64_t{states} * sizeof(AutomatonState) +
               std::uint64_t{arcs} * sizeof(Arc) + word_bytes;
    }
};

static_assert(sizeof(CompactNgramsHeader) == 32 && sizeof(AutomatonState) == 12 && sizeof(Arc) == 12);

/// Fletcher's two running sums, over 32-bit fields.
inline std::uint64_t checksum_of(const NgramTables& tables) {
    std::uint64_t sum = 0;
    std::uint64_t weighted = 0;
    const auto add = [&](auto... fields) { ((weighted += sum += std::bit_cast<std::uint32_t>(fields)), ...); };
    for (const AutomatonState& state : tables.automaton.states) {
        add(state.first_arc, state.fallback, state.fallback_weight);
    }
    for (const Arc& arc : tables.automaton.arcs) {
        add(arc.symbol, arc.next, arc.weight);
    }
    for (const char byte : tables.own_words.text()) {
        add(std::uint32_t{static_cast<unsigned char>(byte)});
    }
    return weighted + sum;
}

/// Whether every walk stays inside the tables, ends, and finds a word at the latest in state 0.
inline bool is_sound(const NgramTables& tables) {
    const Automaton& automaton = tables.automaton;
    const Symbol words = tables.own_words.size();
    const auto is_weight = [](float weight) { return std::abs(weight) <= 999; };
    bool sound = automaton.states[0].first_arc == 0 && automaton.states[1].first_arc == words &&
                 automaton.states[0].fallback == no_state && automaton.states.back().first_arc == automaton.arcs.size();
    for (StateId state = 1; state < automaton.size(); ++state) {
        const AutomatonState& entry = automaton.states[state];
        sound &= entry.first_arc <= automaton.states[state + 1].first_arc && entry.fallback < state &&
                 is_weight(entry.fallback_weight);
    }
    for (std::size_t index = 0; index < automaton.arcs.size(); ++index) {
        const Arc& arc = automaton.arcs[index];
        sound &= (index < words ? arc.symbol == index : arc.symbol < words) && arc.next < automaton.size() &&
                 is_weight(arc.weight);
    }
    return sound;
}

inline void require_little_endian() {
    require(std::endian::native == std::endian::little, "compact language models need a little-endian processor");
}

inline CompactNgramsHeader read_compact_header(const ByteSource& source) {
    require_little_endian();
    CompactNgramsHeader header;
    source.read(compact_ngrams_magic.size(), &header, sizeof(header));
    require(header.version == 1, "its format version is ", header.version,
            ", and this release reads 1; update Runeline");
    require(header.word_bytes <= source.size() && header.file_bytes() == source.size(),
            "it is cut short or damaged: it has ", source.size(), " bytes, and its header describes ",
            header.file_bytes());
    require(header.states >= 2 && header.order >= 1 && header.order <= max_ngram_order, "its header is damaged");
    return header;
}

inline NgramModel read_compact_ngrams(const ByteSource& source) {
    const CompactNgramsHeader header = read_compact_header(source);
    auto tables = std::make_shared<NgramTables>();
    std::uint64_t offset = compact_ngrams_magic.size() + sizeof(header);
    const auto read_array = [&](auto& array, std::size_t count) {
        array.resize(count);
        source.read(offset, array.data(), std::span(array).size_bytes());
        offset += std::span(array).size_bytes();
    };
    tables->order = static_cast<int>(header.order);
    read_array(tables->automaton.states, header.states);
    read_array(tables->automaton.arcs, header.arcs);
    const std::string words = source.read_text(offset, static_cast<std::size_t>(header.word_bytes));
    for (std::size_t start = 0; start < words.size(); start = tables->own_words.text().size()) {
        tables->own_words.add(std::string_view(words).substr(start, words.find('\n', start) - start));
    }
    require(checksum_of(*tables) == header.checksum && is_sound(*tables),
            "it is damaged; compile it again from the ARPA file");
    tables->find_marks();
    return NgramModel(std::move(tables));
}

inline void write_compact_ngrams(AtomicFile& file, const NgramTables& tables) {
    require_little_endian();
    const Automaton& automaton = tables.automaton;
    const CompactNgramsHeader header{1,
                                     static_cast<std::uint32_t>(tables.order),
                                     automaton.size() + 1,
                                     static_cast<std::uint32_t>(automaton.arcs.size()),
                                     tables.own_words.text().size(),
                                     checksum_of(tables)};
    file.write(compact_ngrams_magic);
    file.write(&header, sizeof(header));
    file.write(automaton.states.data(), std::span(automaton.states).size_bytes());
    file.write(automaton.arcs.data(), std::span(automaton.arcs).size_bytes());
    file.write(tables.own_words.text());
}

}  // namespace runeline::detail
