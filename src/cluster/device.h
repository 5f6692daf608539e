#pragma once

#include "scenario/cluster.h"

#include <utility>

namespace bubblescope {

struct DevicePreset {
    std::string key; ///< The value of cluster.device.
    DeviceFigures figures;
    std::vector<std::pair<std::string, std::string>> sources; ///< What a source vouches for, and the source.
    std::string note;
};

/// The files of resources/devices, sorted by key.
const std::vector<DevicePreset>& devicePresets();
/// Refuses a key that names no preset.
const DevicePreset& devicePreset(std::string_view key);

/// A cluster's device with every figure filled in, in FLOP/s, bytes/s and seconds.
struct Device {
    std::string name = "no device";
    std::string preset; ///< Its key, unless the user has changed its figures.
    bool isChosen = false;
    double matrixRate = 0;
    std::optional<double> fp8Rate;
    double vectorRate = 0;
    double bestMatmulShare = 0.8;
    double portableShare = 1;
    std::optional<double> powerWatts;
    int multiprocessors = 108;
    std::optional<double> memoryGib;
    double memoryRate = 0;
    double intraNodeRate = 0;
    double interNodeRate = 0;
    std::optional<double> intraNodeLatency;
    std::optional<double> interNodeLatency;
    int devicesPerNode = 8;
    int domain = 0; ///< Devices that share the fast links.
    bool switched = true;
    bool sharedBus = false;
    CollectiveLibrary library = CollectiveLibrary::Nccl;
    int computeCapability = 9;
    std::optional<double> fp4Rate;
    double hostRate = 55e9;
    double hostMemoryGib = 0; ///< Of a node, as is its rate.
    double hostMemoryRate = 300e9;
};

/// The preset with the user's figures on top. Rates that neither gives are zero.
Device deviceOf(const Cluster& cluster);

/// The cluster as a rank with this preset has it. The user's figures describe cluster.device only.
Cluster clusterWith(Cluster cluster, const std::string& preset);

/// No device where deviceOf() refuses, for callers that leave that refusal to others.
Device deviceIfKnown(const Cluster& cluster);

/// Refuses, naming the key, a device that lacks a figure which timing needs.
void requireRates(const Device& device);

} // namespace bubblescope
