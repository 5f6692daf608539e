#pragma once

#include "base/json.h"

#include <nlohmann/json.hpp>

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

namespace bubblescope {

/// A key that one mapping holds twice.
struct RepeatedKey {
    std::string key; ///< Dotted.
    int line = 0;
    bool sameValue = false;
};

struct ParsedText { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
    Json root;
    /// The first few. The later value is the one in `root`, as Python's readers have it.
    std::vector<RepeatedKey> repeatedKeys;

    void refuseRepeatedKeys() const;
};

/// Builds a ParsedText from a parser's events in linear time, within the limits on nesting and on keys.
class DocumentBuilder {
public:
    explicit DocumentBuilder(std::function<int()> currentLine) : m_currentLine(std::move(currentLine)) {}

    void open(bool isMapping);
    /// Ends the innermost list or mapping. The caller add()s it.
    [[nodiscard]] Json close();
    void key(std::string name);
    void add(Json value);
    /// Gives the open mapping those of these keys that it does not set itself.
    void merge(const Json& mapping);

    [[nodiscard]] bool wantsKey() const;
    [[nodiscard]] int depth() const { return static_cast<int>(m_levels.size()); }
    /// The dotted key of the value that is being read.
    [[nodiscard]] std::string path() const;
    void requireDepth(int depth) const;
    [[nodiscard]] ParsedText finish() { return std::move(m_document); }

private:
    struct Place {
        std::size_t index = 0;
        bool merged = false;
    };
    struct Level {
        bool isMapping = false;
        bool hasKey = false;
        std::string key;
        std::vector<std::string> keys;
        std::vector<Json> values;
        std::unordered_map<std::string, Place> places;
    };

    void append(const std::string& key, Json value, bool merged);

    std::function<int()> m_currentLine;
    std::vector<Level> m_levels;
    ParsedText m_document;
};

} // namespace bubblescope
