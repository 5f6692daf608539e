#pragma once

#include <algorithm>
#include <vector>

namespace bubblescope {

/// Zero for no values.
inline double medianOf(std::vector<double> values) {
    if (values.empty()) {
        return 0;
    }
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

/// Of two, the smaller is the norm.
inline double usualOf(std::vector<double> values) {
    if (values.size() > 1) {
        values.erase(std::ranges::max_element(values));
    }
    return medianOf(std::move(values));
}

} // namespace bubblescope
