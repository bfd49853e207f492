// Model files, checkpoints and plain weights.
#include "runeline/io/detail/model/alphabet_text.ipp"
#include "runeline/io/detail/model/checkpoint.ipp"
#include "runeline/io/detail/model/model_file.ipp"
#include "runeline/io/detail/model/safetensors.ipp"
