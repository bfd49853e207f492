// Calibration, and the choice of 8-bit layers.
#include "runeline/models/detail/quantize.ipp"
