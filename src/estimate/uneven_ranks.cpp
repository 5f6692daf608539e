#include "estimate/uneven_ranks.h"

#include "estimate/costs.h"

#include <map>

namespace bubblescope {
namespace {

void slowPass(PassCosts& pass, double factor) {
    for (BlockCost* block : {&pass.forward, &pass.backwardInput, &pass.backwardWeight}) {
        block->compute *= factor;
        block->recompute *= factor;
    }
    pass.recomputeInWeightPass *= factor;
}

void slowKind(LayerKind& kind, double factor) {
    for (std::optional<PassCosts>& pass : kind.modes.values) {
        if (pass) {
            slowPass(*pass, factor);
        }
    }
    kind.optimizerTime *= factor;
}

LayerProfile slowedProfile(LayerProfile profile, double factor) {
    for (LayerKind& kind : profile.kinds) {
        slowKind(kind, factor);
    }
    for (std::optional<LayerKind>* end : {&profile.head, &profile.tail, &profile.prediction}) {
        if (*end) {
            slowKind(**end, factor);
        }
    }
    return profile;
}

LayerProfile profileOnDevice(Setup setup, Device device, const Pricing& pricing) {
    setup.device = std::move(device);
    setup.rankDevices.clear();
    setup.slowdown.clear();
    Diagnostics repeated;
    return layerProfileOf(setup, repeated, pricing);
}

} // namespace

void addRankProfiles(LayerProfile& profile, const Setup& setup, const Pricing& pricing) {
    const Placement& placement = setup.layout.placement();
    std::map<std::string, LayerProfile> byDevice{{setup.device.name, profile}};
    std::map<std::pair<std::string, double>, std::shared_ptr<const LayerProfile>> made;
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        const Device& device = setup.rankDevices.empty() ? setup.device : setup.rankDevices[rank].device;
        const double factor = setup.slowdown.empty() ? 1 : setup.slowdown[rank];
        if (!byDevice.contains(device.name)) {
            byDevice.emplace(device.name, profileOnDevice(setup, device, pricing));
        }
        auto& own = made[{device.name, factor}];
        if (!own) {
            own = std::make_shared<const LayerProfile>(slowedProfile(byDevice.at(device.name), factor));
        }
        profile.byRank.push_back(own);
    }
    for (int stage = 0; stage < placement.stages(); ++stage) {
        profile.rankOfStage.push_back(placement.rankOfCell(placement.cellOfStage(stage)));
    }
}

void slowCells(StageCosts& costs, const Setup& setup) {
    const Placement& placement = setup.layout.placement();
    for (int index = 0; index < placement.cells() && !setup.slowdown.empty(); ++index) {
        const double factor = setup.slowdown[placement.rankOfCell(index)];
        CellCosts& cell = costs.cells[index];
        slowPass(cell, factor);
        cell.fusedCompute = cell.fusedCompute ? std::optional(*cell.fusedCompute * factor) : std::nullopt;
    }
}

double linkFactorOf(const Setup& setup, int rank, int other) {
    if (setup.linkSlowdown.empty() || rank == other) {
        return 1;
    }
    // The link from the last rank back to the first is the last one's.
    const bool areNeighbours = std::abs(rank - other) == 1;
    return setup.linkSlowdown[areNeighbours ? std::min(rank, other) : std::max(rank, other)];
}

void slowLinks(StageCosts& costs, const Setup& setup) {
    const Placement& placement = setup.layout.placement();
    const auto rankOf = [&](int stage) { return placement.rankOfCell(placement.cellOfStage(stage)); };
    for (int stage = 0; stage < std::ssize(costs.transferTimes); ++stage) {
        costs.transferTimes[stage] *= linkFactorOf(setup, rankOf(stage), rankOf(stage + 1));
    }
}

} // namespace bubblescope
