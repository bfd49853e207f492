// The decoders of image files, and the PNG writer.
#include "runeline/io/detail/image/to_png.ipp"
#include "runeline/io/detail/image_file.ipp"
