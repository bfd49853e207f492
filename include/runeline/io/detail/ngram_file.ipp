// Tells the forms of a language model's file apart, and reads or writes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "runeline/core/detail/mapped_file.hpp"
#include "runeline/io/detail/kenlm/model.hpp"
#include "runeline/io/detail/text/arpa_lines.hpp"
#include "runeline/io/detail/text/chunk_reader.hpp"
#include "runeline/io/detail/text/compact_ngrams.hpp"
#include "runeline/io/ngram_file.hpp"
#include "runeline/io/text_file.hpp"

namespace runeline {
namespace detail {

inline void reject_other_formats(std::string_view start, const std::string& name) {
    using namespace std::string_view_literals;
    for (const std::string_view magic : {"BZh"sv, "\xFD\x37zXZ"sv, "PK\x03\x04"sv, "\x28\xB5\x2F\xFD"sv}) {
        if (start.starts_with(magic)) {
            throw_file_error(name, "it is compressed, but not with gzip; unpack it first");
        }
    }
}

}  // namespace detail

RUNELINE_API NgramModel load_ngram_model(const std::filesystem::path& path) {
    const std::string name = path_text(path);
    detail::ChunkReader file(path);
    std::error_code is_pipe;
    const std::uintmax_t size = std::filesystem::file_size(path, is_pipe);
    const bool is_plain_file = !is_pipe && !file.is_compressed();
    std::string text;
    file.append_to(text);
    detail::reject_other_formats(text, name);
    if (text.starts_with(detail::kenlm_magic)) {
        return with_file_name(name, [&] {
            require(is_plain_file, "a KenLM binary cannot be read from a pipe or gzipped; name the file itself");
            const auto mapped = std::make_shared<detail::MappedFile>(path);
            return detail::open_kenlm(mapped->bytes(), mapped, name);
        });
    }
    if (text.starts_with(detail::compact_ngrams_magic)) {
        return with_file_name(name, [&] {
            require(is_plain_file,
                    "a compact language model cannot be read from a pipe or gzipped; name the file itself");
            return detail::read_compact_ngrams(detail::ByteSource(path));
        });
    }
    detail::ArpaLines lines(name, is_pipe ? 0 : size);
    if (is_plain_file && (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))) {
        return lines.finish(decode_text(read_file(path, detail::max_text_bytes), name));
    }
    do {
        text.erase(0, lines.add(text));
    } while (file.append_to(text));
    return lines.finish(text);
}

RUNELINE_API void save_ngram_model(const std::filesystem::path& path, const NgramModel& model) {
    const NgramModel automaton = detail::as_automaton(model);
    AtomicFile file(path);
    detail::write_compact_ngrams(file, *tables_of(automaton));
    file.commit();
}

}  // namespace runeline
