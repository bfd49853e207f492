// The ONNX importer, and telling its files from others.
#include "runeline/io/detail/file_kind.ipp"
#include "runeline/io/detail/onnx/onnx_file.ipp"
#include "runeline/io/detail/onnx/onnx_lines.ipp"
