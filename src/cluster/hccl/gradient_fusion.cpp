#include "cluster/hccl/gradient_fusion.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace bubblescope {
namespace {

void checkBucketCount(const std::string& key, std::size_t count) {
    if (count == 0 || count > mostFusionBuckets) {
        refuse(key, "has {} buckets. HCCL takes 1 to {}.", count, mostFusionBuckets);
    }
}

std::vector<int> endsBySize(const std::vector<double>& percentages, std::span<const double> bytes) {
    const double total = std::accumulate(bytes.begin(), bytes.end(), 0.0);
    std::vector<int> ends;
    double wanted = 0;
    double taken = 0;
    std::size_t next = 0;
    for (const double percentage : percentages) {
        wanted += percentage / 100 * total;
        const std::size_t first = next;
        while (next < bytes.size() && taken < wanted * (1 - 1e-12)) {
            taken += bytes[next++];
        }
        if (next > first) {
            ends.push_back(static_cast<int>(next) - 1);
        }
    }
    return ends;
}

} // namespace

GradientFusion defaultHcclFusion() {
    return {.sizes = std::vector{96.54, 3.46}};
}

void checkFusion(const GradientFusion& fusion, std::int64_t gradients, Diagnostics& diagnostics) {
    if (fusion.sizes) {
        const std::string key = "cluster.gradient_fusion.sizes";
        checkBucketCount(key, fusion.sizes->size());
        const double total = std::accumulate(fusion.sizes->begin(), fusion.sizes->end(), 0.0);
        if (std::abs(total - 100) > 1e-6) {
            refuse(key, "totals {:g}%. The percentages must total 100.", total);
        }
    }
    if (!fusion.indices) {
        return;
    }
    const std::string key = "cluster.gradient_fusion.indices";
    const std::vector<int>& indices = *fusion.indices;
    checkBucketCount(key, indices.size());
    if (const auto at = std::ranges::adjacent_find(indices, std::greater_equal()); at != indices.end()) {
        refuse(key, "has {} after {}. The indices must ascend strictly.", at[1], at[0]);
    }
    if (fusion.sizes) {
        diagnostics.push_back(warning(key, "has no effect, because sizes override indices. Remove one of them."));
    } else if (indices.back() >= gradients) {
        diagnostics.push_back(
            warning(key, "{} is skipped: the model has {} gradients, counted from 0.", indices.back(), gradients));
    }
}

std::vector<int> bucketEnds(const GradientFusion& fusion, std::span<const double> bytes) {
    const int last = static_cast<int>(bytes.size()) - 1;
    std::vector<int> ends =
        fusion.sizes ? endsBySize(*fusion.sizes, bytes) : fusion.indices.value_or(std::vector<int>());
    std::erase_if(ends, [&](int end) { return end >= last; });
    if (last >= 0) {
        ends.push_back(last);
    }
    return ends;
}

FusionSplit bestFusion(std::span<const double> readyAt, const std::function<double(int, int)>& timeOf) {
    // Longer lists are cut at evenly spaced gradients only, which keeps the quadratic search quick.
    constexpr int mostCuts = 256;
    const auto gradients = static_cast<std::int64_t>(readyAt.size());
    const auto cuts = static_cast<int>(std::min<std::int64_t>(gradients, mostCuts));
    const auto endOf = [&](int cut) { return static_cast<int>(cut * gradients / cuts) - 1; };

    // best[c] reduces everything before cut c. Finishing a prefix earlier never hurts the rest.
    std::vector<FusionSplit> best(cuts + 1, {{}, std::numeric_limits<double>::infinity()});
    best[0].finish = 0;
    for (int buckets = 0; buckets < mostFusionBuckets; ++buckets) {
        for (int cut = cuts; cut > 0; --cut) {
            for (int before = 0; before < cut; ++before) {
                const double start = std::max(best[before].finish, readyAt[endOf(cut)]);
                if (start >= best[cut].finish) {
                    continue;
                }
                const double finish = start + timeOf(endOf(before) + 1, endOf(cut));
                if (finish < best[cut].finish * (1 - 1e-12)) {
                    best[cut] = {best[before].ends, finish};
                    best[cut].ends.push_back(endOf(cut));
                }
            }
        }
    }
    return best.back();
}

std::string fusionExport(std::span<const int> ends) {
    return fmt::format("set_split_strategy_by_idx([{}])", fmt::join(ends, ", "));
}

} // namespace bubblescope
