#pragma once

#include "syntax/config_value.h"

namespace bubblescope {

/// A model's settings under Hugging Face's names or their aliases, completed by what its family implies.
/// docs/models.md describes the entries of resources/families.
class ModelConfig {
public:
    /// Sections are searched in order. `type` is a model_type or the name of a config class.
    ModelConfig(std::vector<ConfigValue> sections, ConfigValue type);

    /// Lets the class's default dimensions stand for missing ones, as Hugging Face does.
    void assumeDefaultSizes() { m_assumesSizes = true; }

    [[nodiscard]] bool isKnownFamily() const { return static_cast<bool>(m_family); }
    [[nodiscard]] const ConfigValue& type() const { return m_type; }
    [[nodiscard]] const ConfigValue& family() const { return m_family; }

    /// The first alias that has a value, else the family's default unless the file says null.
    [[nodiscard]] ConfigValue find(std::initializer_list<std::string_view> aliases) const;
    /// The first of these flags that is on, by the file or by default; else one that is off or absent.
    [[nodiscard]] ConfigValue anyOn(std::initializer_list<std::string_view> flags) const;

private:
    [[nodiscard]] ConfigValue lookUp(const ConfigValue& section, std::string_view key) const;

    std::vector<ConfigValue> m_sections;
    ConfigValue m_type;
    ConfigValue m_family;
    bool m_assumesSizes = false;
};

} // namespace bubblescope
