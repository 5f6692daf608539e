#pragma once

#include "schedule/order.h"

#include <string>

namespace bubblescope {

enum class OrderCsvForm {
    ComputeOnly,
    /// With sends, receives and parameter handling: what PyTorch's runtime loads as "compute_comms".
    WithTransfers,
};

/// Refuses an order with sequence splits, which has no CSV form.
std::string orderCsv(const Order& order, OrderCsvForm form);

} // namespace bubblescope
