#include "frameworks/mindformers/device_memory.h"

#include "base/text.h"
#include "cluster/device.h"

namespace bubblescope {

void copyDeviceMemory(const ConfigValue& cap, const Scenario& whole, Patch& patch) {
    constexpr double uncapped = 1024; // MindSpore's default, which means all that the device has.
    if (!cap) {
        return;
    }
    const std::string text = cap.word();
    const auto gib = text.ends_with("gb") ? parseNumber(trimmed(text.substr(0, text.size() - 2))) : std::nullopt;
    if (!gib || *gib <= 0) {
        cap.refuseAsNot("a size such as 58GB");
    }
    if (*gib >= uncapped) {
        return;
    }
    const Device device = whole.layerProfile ? Device() : deviceIfKnown(whole.cluster);
    if (device.isChosen && device.library != CollectiveLibrary::Hccl) {
        return;
    }
    const std::optional<double> held = device.memoryGib;
    if (held && *held < *gib) {
        patch.warn("memory_limit", "{} is {}, but the device has only {:.4g} GiB, so that is the limit.", cap.name(),
                   excerpt(cap.text()), *held);
    } else {
        patch.set("memory_limit", *gib, cap);
        patch.set("memory_limit_library", nameOf(CollectiveLibrary::Hccl), cap);
    }
}

} // namespace bubblescope
