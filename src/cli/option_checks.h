#pragma once

#include <CLI/CLI.hpp>

namespace bubblescope {

/// Accepts a number within the bounds, ends included. CLI::Range would let "nan" through.
CLI::Validator numberWithin(double least, double most);

/// Refuses an output that would replace one of the command's input files with a file of another kind.
/// An output is an option whose type name starts with OUT, or --profile.
void refuseOutputOverInput(const CLI::App& command);

} // namespace bubblescope
