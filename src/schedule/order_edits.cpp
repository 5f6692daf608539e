#include "schedule/order_edits.h"

#include "schedule/dependency.h"

#include <algorithm>
#include <map>
#include <set>

namespace bubblescope {
namespace {

using PassOfBlock = std::pair<int, int>;

PassOfBlock passOfBlock(Action action) {
    return {int{action.stage}, action.microbatch};
}

std::vector<bool> chosenAmong(std::size_t blocks, const OrderEdit& edit) {
    std::vector<bool> chosen(blocks);
    for (const int block : edit.blocks) {
        chosen[block] = true;
    }
    return chosen;
}

Row withBlocksMoved(const Row& row, const OrderEdit& edit) {
    const std::vector<int> starts = blockStarts(row);
    const std::vector<bool> chosen = chosenAmong(starts.size(), edit);
    // The blocks that stay have the odd places, so a moved one has an even place between two of them.
    std::vector<std::pair<int, int>> places;
    std::map<PassOfBlock, int> inputGradients;
    for (int block = 0, staying = 0; block < std::ssize(starts); ++block) {
        places.emplace_back(chosen[block] ? 2 * (staying + edit.offset) : 2 * staying++ + 1, block);
        const Action action = row[starts[block]];
        if (action.kind == ActionKind::BackwardInput) {
            inputGradients[passOfBlock(action)] = block;
        } else if (action.kind == ActionKind::BackwardWeight) {
            int& input = places[inputGradients.at(passOfBlock(action))].first;
            int& weight = places.back().first;
            if (input > weight) {
                (chosen[block] ? weight : input) = chosen[block] ? input : weight;
            }
        }
    }
    std::ranges::sort(places);
    Row moved;
    moved.reserve(row.size());
    for (const auto& [place, block] : places) {
        const auto first = row.begin() + starts[block];
        moved.insert(moved.end(), first, first + (first->fused ? 2 : 1));
    }
    return moved;
}

Row withBackwardsRecut(const Row& row, const OrderEdit& edit) {
    const std::vector<int> starts = blockStarts(row);
    const bool splits = edit.kind == OrderEdit::Kind::Split;
    std::set<PassOfBlock> passes;
    for (const int block : edit.blocks) {
        const Action action = row[starts[block]];
        if (action.kind != ActionKind::Forward && (action.kind == ActionKind::Backward) == splits) {
            passes.insert(passOfBlock(action));
        }
    }
    Row recut;
    for (const Action action : row) {
        if (action.kind == ActionKind::Forward || !passes.contains(passOfBlock(action))) {
            recut.push_back(action);
        } else if (splits) {
            recut.insert(recut.end(),
                         {withKind(action, ActionKind::BackwardInput), withKind(action, ActionKind::BackwardWeight)});
        } else if (action.kind == ActionKind::BackwardInput) {
            recut.push_back(withKind(action, ActionKind::Backward));
        }
    }
    return recut;
}

} // namespace

std::vector<int> blockStarts(const Row& row) {
    std::vector<int> starts;
    starts.reserve(row.size());
    for (int index = 0; index < std::ssize(row); index += row[index].fused ? 2 : 1) {
        starts.push_back(index);
    }
    return starts;
}

int blockHolding(const Row& row, Action action) {
    const auto found = std::ranges::find(row, action);
    return static_cast<int>(std::count_if(row.begin(), found, [](Action each) { return !each.fused; }));
}

Order edited(Order order, const OrderEdit& edit) {
    Row& row = order.rows[edit.rank];
    row = edit.kind == OrderEdit::Kind::Move ? withBlocksMoved(row, edit) : withBackwardsRecut(row, edit);
    return order;
}

OrderEdit forAllMicrobatches(const Order& order, const OrderEdit& edit) {
    const Row& row = order.rows[edit.rank];
    const std::vector<int> starts = blockStarts(row);
    const auto likenessOf = [&](int block) {
        const Action action = row[starts[block]];
        return std::tuple(ActionKind{action.kind}, int{action.stage}, bool{action.fused});
    };
    std::set<std::tuple<ActionKind, int, bool>> likenesses;
    std::ranges::transform(edit.blocks, std::inserter(likenesses, likenesses.end()), likenessOf);
    OrderEdit all{edit.kind, edit.rank};
    for (int block = 0; block < std::ssize(starts); ++block) {
        if (likenesses.contains(likenessOf(block))) {
            all.blocks.push_back(block);
        }
    }
    // Like blocks now move along, so only the others that were passed count.
    const int direction = edit.offset < 0 ? -1 : 1;
    int left = std::abs(edit.offset);
    for (int block = edit.blocks.front(); left > 0 && block >= 0 && block < std::ssize(starts); block += direction) {
        if (!std::ranges::binary_search(edit.blocks, block)) {
            --left;
            all.offset += likenesses.contains(likenessOf(block)) ? 0 : direction;
        }
    }
    return all;
}

} // namespace bubblescope
