#include "scenario/patch.h"

#include "base/text.h"
#include "scenario/layering.h"
#include "scenario/schema.h"
#include "syntax/file_identity.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

/// Whether they differ, beyond case and hyphens, only in one place of a letter or two.
bool isMisspelling(std::string_view written, std::string_view key) {
    std::string plain = lowerCase(trimmed(written));
    std::ranges::replace(plain, '-', '_');
    const auto [ours, theirs] = std::ranges::mismatch(plain, key);
    const auto sameEnd =
        std::mismatch(plain.rbegin(), std::reverse_iterator(ours), key.rbegin(), std::reverse_iterator(theirs)).first -
        plain.rbegin();
    return std::max(plain.end() - ours, key.end() - theirs) - sameEnd <= (key.size() < 10 ? 1 : 2);
}

} // namespace

Patch::Patch(std::string file, Json settings) : m_file(std::move(file)), m_settings(std::move(settings)) {}

void Patch::set(Key key, Json value, std::string_view theirKey) {
    if (value.is_null() || theirKey.empty()) {
        m_origins.erase(std::string(key));
    } else {
        m_origins[std::string(key)] = {Origin::Kind::File, m_file, validUtf8(theirKey)};
    }
    Json* node = &m_settings;
    for (const std::string_view part : splitAt(key, ".")) {
        node = &(*node)[std::string(part)];
    }
    *node = value.is_string() ? Json(validUtf8(value.get<std::string>())) : std::move(value);
}

void Patch::set(Key key, Json value, const ConfigValue& from) {
    set(key, std::move(value), from.name());
    if (const auto origin = m_origins.find(key.text()); origin != m_origins.end()) {
        origin->second.fallback = from ? validUtf8(from.fallback()) : "default";
    }
}

void Patch::leaveOut(Key key) {
    set(key, nullptr, "");
    const auto place = pointerTo(key.text());
    m_settings[place.parent_pointer()].erase(place.back());
}

std::optional<int> Patch::copyCount(Key key, const ConfigValue& from) {
    if (!from) {
        return std::nullopt;
    }
    const Json& schema = schemaOf(key);
    const int count = from.integer(schema.at("minimum").get<int>(), schema.at("maximum").get<int>());
    set(key, count, from);
    return count;
}

int Patch::copyCount(Key key, const ConfigValue& from, int fallback) {
    set(key, fallback, from);
    return copyCount(key, from).value_or(fallback);
}

void Patch::copyFlag(Key key, const ConfigValue& from) {
    if (from) {
        set(key, from.flag(), from);
    }
}

bool Patch::copyFlag(Key key, const ConfigValue& from, bool fallback) {
    set(key, from.flag(fallback), from);
    return from.flag(fallback);
}

void Patch::replaceModel(std::initializer_list<std::string_view> kept) {
    m_replacesModel = true;
    for (const auto& item : schemaOf("model").at("properties").items()) {
        if (std::ranges::find(kept, item.key()) == kept.end() && !m_settings["model"].contains(item.key())) {
            m_settings["model"][item.key()] = nullptr;
        }
    }
}

void Patch::note(Severity severity, Key key, const std::string& message) {
    m_notes.push_back({severity, std::string(key), validUtf8(fmt::format("{}: {}", m_file, message))});
}

void Patch::askFor(Key key, const std::vector<std::string>& variables, std::string_view theirName) {
    error(key, "{} depends on ${}, which is not known without running the file. Give it with --env {}=VALUE.",
          theirName, fmt::join(variables, " and $"), fmt::join(variables, "=VALUE --env "));
    std::ranges::transform(variables, std::back_inserter(m_notes.back().variables), validUtf8);
}

void Patch::addSource(const std::filesystem::path& path, std::string_view text) {
    m_digests[sourceName(path)] = digestOfText(text);
}

void Patch::unpriced(const ConfigValue& setting, std::string_view reason, Key key, Key needs) {
    if (setting.isOn()) {
        unpriced(setting.name(), reason, key, needs);
    }
}

void Patch::unpriced(std::string_view name, std::string_view reason, Key key, Key needs) {
    m_settings["unpriced"].push_back({{"name", validUtf8(name.size() > 100 ? excerpt(name) : std::string(name))},
                                      {"reason", validUtf8(reason)},
                                      {"key", key.text()},
                                      {"needs", needs.text()}});
}

void Patch::warnOfMisspeltKeys(const ConfigValue& root, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        const std::size_t dot = key.rfind('.');
        const ConfigValue section = dot == std::string_view::npos ? root : root[key.substr(0, dot)];
        const std::string_view name = key.substr(dot + 1);
        if (!section.json().is_object() || section[name].isWritten()) {
            continue;
        }
        for (const auto& item : section.json().items()) {
            if (isMisspelling(item.key(), name)) {
                warn("", "{} is not read, so the figures leave it out. Did you mean {}?", section[item.key()].name(),
                     name);
                break;
            }
        }
    }
}

Json Patch::at(Key key) const {
    return valueAt(m_settings, key);
}

std::optional<int> Patch::countAt(Key key) const {
    const Json value = at(key);
    return value.is_number() ? std::optional(value.get<int>()) : std::nullopt;
}

Scenario Patch::over(const Scenario& base) const {
    Scenario scenario = base;
    if (m_replacesModel && scenario.model) {
        scenario.model->blocks.clear();
        scenario.model->vision.reset();
    }
    std::erase_if(scenario.unpriced, [this](const Unpriced& each) { return m_replacesModel && each.key == "model"; });
    try {
        scenario = layered(scenario, m_settings, Origin::file(m_file));
    } catch (const Refusal& refusal) {
        const auto theirs = m_origins.find(refusal.diagnostic().key);
        if (theirs == m_origins.end()) {
            throw;
        }
        refuse("", "{} gives {}", theirs->second.spelling, refusal.what());
    }
    Provenance& provenance = scenario.provenance;
    for (const auto& [key, origin] : m_origins) {
        provenance.origins[key] = origin;
    }
    for (const auto& [source, digest] : m_digests) {
        provenance.digests[source] = digest;
    }
    for (const ImportNote& note : m_notes) {
        if (std::ranges::find(provenance.notes, note) == provenance.notes.end()) {
            provenance.notes.push_back(note);
        }
    }
    return scenario;
}

} // namespace bubblescope
