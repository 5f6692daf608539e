#include "report/order_export.h"

#include "schedule/notation.h"
#include "simulate/transfers.h"

#include <fmt/format.h>

namespace bubblescope {
namespace {

/// PyTorch's runtime gathers, reduces and scales a stage's parameters only where its row says so.
std::string withParameterHandling(const std::string& row, const PipelineShape& shape, int rank) {
    std::string before;
    std::string after;
    for (int chunk = 0; chunk < shape.placement.chunks(); ++chunk) {
        const int stage = shape.placement.stageOfCell(shape.placement.cellAt(chunk, rank));
        before += fmt::format("{}UNSHARD,", stage);
        after +=
            shape.forwardOnly ? fmt::format(",{}RESHARD", stage) : fmt::format(",{0}REDUCE_GRAD,{0}RESHARD", stage);
    }
    return before + row + after;
}

} // namespace

std::string orderCsv(const Order& order, OrderCsvForm form) {
    const bool lowered = form == OrderCsvForm::WithTransfers;
    Order written = lowered ? withTransfers(order) : order;
    if (!lowered) {
        removeTransfers(written);
    }
    std::string text;
    int rank = 0;
    for (const std::string& row : writeOrderRows(written)) {
        text += (lowered ? withParameterHandling(row, order.shape, rank++) : row) + '\n';
    }
    return text;
}

} // namespace bubblescope
