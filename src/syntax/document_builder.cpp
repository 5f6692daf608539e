#include "syntax/document_builder.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"

namespace bubblescope {
namespace {

/// Json finds a key by linear search, so a huge mapping would make every later step quadratic.
constexpr std::size_t mostKeysInMapping = 10'000;
constexpr std::size_t mostRepeatsKept = 20;

} // namespace

void ParsedText::refuseRepeatedKeys() const {
    if (!repeatedKeys.empty()) {
        refuse("", "line {}: the key {} is given twice. Remove the duplicate.", repeatedKeys[0].line,
               repeatedKeys[0].key);
    }
}

void DocumentBuilder::requireDepth(int depth) const {
    if (depth > limits::nesting) {
        refuse("", "line {}: nesting is deeper than the limit of {} levels. Look for brackets that are not closed.",
               m_currentLine(), limits::nesting);
    }
}

void DocumentBuilder::open(bool isMapping) {
    requireDepth(depth() + 1);
    m_levels.emplace_back().isMapping = isMapping;
}

Json DocumentBuilder::close() {
    Level level = std::move(m_levels.back());
    m_levels.pop_back();
    Json value = level.isMapping ? Json::object() : Json::array();
    if (!level.isMapping) {
        value.get_ref<Json::array_t&>() = std::move(level.values);
        return value;
    }
    auto& members = value.get_ref<Json::object_t&>();
    members.reserve(level.keys.size());
    for (std::size_t index = 0; index < level.keys.size(); ++index) {
        members.emplace_back(std::move(level.keys[index]), std::move(level.values[index]));
    }
    return value;
}

void DocumentBuilder::key(std::string name) {
    m_levels.back().key = std::move(name);
    m_levels.back().hasKey = true;
}

void DocumentBuilder::append(const std::string& key, Json value, bool merged) {
    Level& level = m_levels.back();
    if (level.keys.size() == mostKeysInMapping) {
        refuse("", "line {}: one mapping has more than the limit of {} keys. Remove what is not a setting.",
               m_currentLine(), mostKeysInMapping);
    }
    level.places[key] = {level.keys.size(), merged};
    level.keys.push_back(key);
    level.values.push_back(std::move(value));
}

void DocumentBuilder::add(Json value) {
    if (m_levels.empty()) {
        m_document.root = std::move(value);
        return;
    }
    Level& level = m_levels.back();
    if (!level.isMapping) {
        level.values.push_back(std::move(value));
    } else if (const auto found = level.places.find(level.key); found == level.places.end()) {
        append(level.key, std::move(value), false);
    } else {
        Place& place = found->second;
        if (!place.merged && m_document.repeatedKeys.size() < mostRepeatsKept) {
            m_document.repeatedKeys.push_back({path(), m_currentLine(), level.values[place.index] == value});
        }
        place.merged = false;
        level.values[place.index] = std::move(value);
    }
    level.hasKey = false;
}

void DocumentBuilder::merge(const Json& mapping) {
    for (const auto& item : mapping.items()) {
        if (!m_levels.back().places.contains(item.key())) {
            append(item.key(), item.value(), true);
        }
    }
    m_levels.back().hasKey = false;
}

bool DocumentBuilder::wantsKey() const {
    return !m_levels.empty() && m_levels.back().isMapping && !m_levels.back().hasKey;
}

std::string DocumentBuilder::path() const {
    std::string dotted;
    for (const Level& level : m_levels) {
        if (level.hasKey) {
            dotted += (dotted.empty() ? "" : ".") + excerpt(level.key);
        }
    }
    return dotted;
}

} // namespace bubblescope
