#include "project/project_schema.h"

#include "frameworks/registry.h"
#include "project/project.h"
#include "scenario/schema.h"

#include <nlohmann/json.hpp>

namespace bubblescope {

Json projectSchema() {
    Json scenario = scenarioFileSchema();
    Json schema{{"$schema", scenario.at("$schema")},
                {"title", "Bubblescope project"},
                {"type", "object"},
                {"additionalProperties", false}};
    scenario.erase("$schema");
    schema["required"] = Json::array({"format_version", "scenarios"});
    schema["properties"] = {
        {"format_version", {{"type", "integer"}, {"minimum", 1}, {"maximum", projectFormatVersion}}},
        {"current",
         {{"description", "The scenario that is shown, counted from 0."}, {"type", "integer"}, {"minimum", 0}}},
        {"view", {{"description", "The window's view of the project."}, {"type", "object"}}},
        {"search",
         {{"description", "The last search: its scenario, and the layouts that it found."}, {"type", "object"}}},
        {"comparison",
         {{"description", "The last sweep or comparison of schedules: its scenario, and what was varied."},
          {"type", "object"}}},
        {"scenarios", {{"type", "array"}, {"minItems", 1}, {"items", std::move(scenario)}}},
    };
    return schema;
}

Json scenarioFileSchema() {
    Json schema = scenarioSchema();
    schema["properties"]["model"]["type"] = Json::array({"object", "string"});
    schema["properties"]["training"]["properties"]["framework"]["enum"] = frameworkNames();
    return schema;
}

} // namespace bubblescope
