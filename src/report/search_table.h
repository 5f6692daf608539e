#pragma once

#include "optimize/search/search.h"
#include "report/table.h"

namespace bubblescope {

/// One row for each of the result's layouts, in order.
Table searchTable(const SearchResult& result);

} // namespace bubblescope
