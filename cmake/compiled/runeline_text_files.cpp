// Alphabets and error rates, and the readers of alphabets, word lists, language models, lengths and tables.
#include "runeline/io/detail/alphabet_file.ipp"
#include "runeline/io/detail/csv.ipp"
#include "runeline/io/detail/lengths_file.ipp"
#include "runeline/io/detail/ngram_file.ipp"
#include "runeline/io/detail/subtitles.ipp"
#include "runeline/io/detail/word_list_file.ipp"
#include "runeline/text/detail/alphabet.ipp"
#include "runeline/text/detail/error_rates.ipp"
