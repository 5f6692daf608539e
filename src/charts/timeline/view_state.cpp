#include "charts/timeline/view_state.h"

#include "base/limits.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace bubblescope {
namespace {

constexpr std::array colouringNames{"kind", "microbatch", "slack"};
constexpr std::array breakdownNames{"when", "why"};
constexpr std::array<std::pair<const char*, bool ViewState::*>, 6> viewSwitches{{
    {"folded", &ViewState::folded},
    {"percent", &ViewState::percent},
    {"critical_path", &ViewState::criticalPath},
    {"timeline", &ViewState::showTimeline},
    {"bubbles", &ViewState::showBubbles},
    {"memory", &ViewState::showMemory},
}};

template <class Enum>
void readViewChoice(const Json& value, const auto& names, Enum& choice) {
    const auto found = std::ranges::find_if(names, [&](const char* name) { return value == name; });
    if (found != names.end()) {
        choice = static_cast<Enum>(found - names.begin());
    }
}

int viewCount(const Json& value, int largest) {
    return value.is_number() ? static_cast<int>(std::clamp<double>(value.get<double>(), 0, largest)) : 0;
}

std::set<int> viewRanks(const Json& list) {
    std::set<int> ranks;
    for (const Json& rank : list) {
        if (rank.is_number_integer() && rank >= 0 && rank < limits::pipelineRanks) {
            ranks.insert(rank.get<int>());
        }
    }
    return ranks;
}

} // namespace

Json writeViewState(const ViewState& state) {
    Json json{{"colouring", colouringNames[static_cast<std::size_t>(state.colouring)]},
              {"breakdown", breakdownNames[static_cast<std::size_t>(state.breakdown)]},
              {"row_height", state.rowHeight},
              {"first_row", state.firstRow},
              {"pinned_ranks", state.pinnedRanks},
              {"opened_ranks", state.openedRanks}};
    for (const auto& [key, member] : viewSwitches) {
        json[key] = state.*member;
    }
    if (state.range) {
        json["range"] = {state.range->start, state.range->end};
    }
    return json;
}

ViewState readViewState(const Json& json) {
    ViewState state;
    const auto at = [&](const char* key) { return json.contains(key) ? json[key] : Json(); };
    readViewChoice(at("colouring"), colouringNames, state.colouring);
    readViewChoice(at("breakdown"), breakdownNames, state.breakdown);
    state.rowHeight = viewCount(at("row_height"), ViewState::tallestRow);
    state.firstRow = viewCount(at("first_row"), limits::devices);
    for (const auto& [key, member] : viewSwitches) {
        if (at(key).is_boolean()) {
            state.*member = at(key).get<bool>();
        }
    }
    state.pinnedRanks = viewRanks(at("pinned_ranks"));
    state.openedRanks = viewRanks(at("opened_ranks"));
    const Json range = at("range");
    if (range.is_array() && range.size() == 2 && range[0].is_number() && range[1].is_number() && range[0] < range[1]) {
        state.range = Interval{range[0].get<double>(), range[1].get<double>()};
    }
    return state;
}

} // namespace bubblescope
