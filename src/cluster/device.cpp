#include "cluster/device.h"

#include "base/resources.h"
#include "base/text.h"
#include "scenario/scenario_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

DevicePreset readPreset(const std::string& key) {
    const Json file = resourceJson("devices", key);
    Json scenario;
    scenario["cluster"]["figures"] = file.at("figures");
    DevicePreset preset{key, readScenario(scenario).cluster.figures, {}, file.value("note", "")};
    for (const auto& source : file.at("sources").items()) {
        preset.sources.emplace_back(source.key(), source.value());
    }
    return preset;
}

template <class Member, class Given>
void takeFigure(Member& member, const std::optional<Given>& given) {
    if (given) {
        member = *given; // NOLINT(bugprone-optional-value-conversion): only some members are optional.
    }
}

template <class Member>
void takeFigure(Member& member, std::optional<double> given, double unit) {
    if (given) {
        member = *given * unit;
    }
}

void takeFigures(Device& device, const DeviceFigures& figures) {
    takeFigure(device.name, figures.name);
    takeFigure(device.matrixRate, figures.bf16Tflops, 1e12);
    takeFigure(device.fp8Rate, figures.fp8Tflops, 1e12);
    takeFigure(device.vectorRate, figures.fp32Tflops, 1e12);
    takeFigure(device.bestMatmulShare, figures.bestMatmulShare);
    takeFigure(device.portableShare, figures.portableShare);
    takeFigure(device.powerWatts, figures.powerWatts);
    takeFigure(device.multiprocessors, figures.multiprocessors);
    takeFigure(device.memoryGib, figures.hbmGib);
    takeFigure(device.memoryRate, figures.hbmGbS, 1e9);
    takeFigure(device.intraNodeRate, figures.intraNodeGbS, 1e9);
    takeFigure(device.interNodeRate, figures.interNodeGbS, 1e9);
    takeFigure(device.intraNodeLatency, figures.intraNodeLatencyUs, 1e-6);
    takeFigure(device.interNodeLatency, figures.interNodeLatencyUs, 1e-6);
    takeFigure(device.devicesPerNode, figures.devicesPerNode);
    takeFigure(device.switched, figures.switched);
    takeFigure(device.domain, figures.domain);
    takeFigure(device.sharedBus, figures.sharedBus);
    takeFigure(device.library, figures.library);
    takeFigure(device.fp4Rate, figures.fp4Tflops, 1e12);
    takeFigure(device.hostRate, figures.hostGbS, 1e9);
    takeFigure(device.hostMemoryGib, figures.hostMemoryGib);
    takeFigure(device.hostMemoryRate, figures.hostMemoryGbS, 1e9);
    takeFigure(device.computeCapability, figures.computeCapability);
}

} // namespace

const std::vector<DevicePreset>& devicePresets() {
    static const std::vector<DevicePreset> presets = [] {
        std::vector<DevicePreset> all;
        std::ranges::transform(resourceNames("devices"), std::back_inserter(all), readPreset);
        return all;
    }();
    return presets;
}

const DevicePreset& devicePreset(std::string_view key) {
    const auto found = std::ranges::find(devicePresets(), lowerCase(trimmed(key)), &DevicePreset::key);
    if (found == devicePresets().end()) {
        refuse("cluster.device", "there is no preset '{}'. {}", excerpt(key),
               suggestion(key, resourceNames("devices")));
    }
    return *found;
}

Cluster clusterWith(Cluster cluster, const std::string& preset) {
    const std::string key = lowerCase(trimmed(preset));
    if (std::ranges::find(devicePresets(), key, &DevicePreset::key) == devicePresets().end()) {
        refuse("cluster.device_per_rank", "there is no preset '{}'. {}", excerpt(preset),
               suggestion(preset, resourceNames("devices")));
    }
    if (cluster.device && devicePreset(*cluster.device).key != key) {
        cluster.figures = {};
    }
    cluster.device = key;
    return cluster;
}

Device deviceOf(const Cluster& cluster) {
    if (!cluster.device && !cluster.devicePerRank.empty()) {
        return deviceOf(clusterWith(cluster, cluster.devicePerRank.front()));
    }
    Device device{.isChosen = cluster.device || cluster.figures != DeviceFigures()};
    if (cluster.device) {
        device.preset = devicePreset(*cluster.device).key;
        takeFigures(device, devicePreset(*cluster.device).figures);
    }
    if (cluster.figures != DeviceFigures()) {
        device.name = cluster.device ? device.name + ", edited" : "your own device";
        device.preset.clear();
        takeFigures(device, cluster.figures);
    }
    takeFigure(device.devicesPerNode, cluster.devicesPerNode);
    takeFigure(device.interNodeRate, cluster.interNodeGbS, 1e9);
    device.domain = cluster.domain.value_or(std::max(device.domain, device.devicesPerNode));
    if (device.hostMemoryGib == 0) {
        device.hostMemoryGib = 256.0 * device.devicesPerNode;
    }
    if (device.vectorRate == 0) {
        device.vectorRate = device.matrixRate / 16;
    }
    return device;
}

void requireRates(const Device& device) {
    if (!device.isChosen) {
        refuse("cluster.device", "is missing. Choose one of {}, or describe your own in cluster.figures.",
               fmt::join(resourceNames("devices"), ", "));
    }
    for (const auto& [key, figure] : {std::pair{"bf16_tflops", device.matrixRate},
                                      {"hbm_gib", device.memoryGib.value_or(0)},
                                      {"hbm_gb_s", device.memoryRate},
                                      {"intra_node_gb_s", device.intraNodeRate},
                                      {"inter_node_gb_s", device.interNodeRate}}) {
        if (figure == 0) {
            refuse(fmt::format("cluster.figures.{}", key),
                   "is missing. Give it, or start from a preset with cluster.device.");
        }
    }
}

Device deviceIfKnown(const Cluster& cluster) {
    try {
        return deviceOf(cluster);
    } catch (const Refusal&) {
        return {};
    }
}

} // namespace bubblescope
