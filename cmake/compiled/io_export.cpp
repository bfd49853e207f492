// The ONNX exporter.
#include "runeline/io/detail/onnx/onnx_export.ipp"
