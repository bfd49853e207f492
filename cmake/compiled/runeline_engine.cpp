// The engine: its builder, passes, planner and executor.
#include "runeline/memory/detail/plan.ipp"
#include "runeline/program/detail/builder.ipp"
#include "runeline/program/detail/engine.ipp"
#include "runeline/train/detail/parameter_store.ipp"
