#pragma once

#include <CLI/CLI.hpp>

namespace bubblescope {

/// Accepts a number within the bounds, ends included. CLI::Range would let "nan" through.
CLI::Validator numberWithin(double least, double most);

} // namespace bubblescope
