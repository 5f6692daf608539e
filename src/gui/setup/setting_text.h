#pragma once

#include "scenario/layering.h"

#include <QStringList>
#include <nlohmann/json.hpp>

// A setting's value as the text of its field, and back.
namespace bubblescope {

/// Lists of plain values are written between commas; anything deeper is JSON.
QString settingText(const Json& value);

/// Null for empty text. Refuses, under the key, text that is not of the key's type.
Json settingValue(const std::string& key, const QString& text);

/// What the key can be set to; empty when it is no choice.
QStringList settingChoices(const std::string& key);

/// What one of those stands for; empty when its name says it all.
QString choiceNote(const std::string& key, const QString& choice);

/// Whether the key holds records that are typed in its field as JSON.
bool isTypedAsJson(const std::string& key);

/// "MLA KV LoRA rank" for model.mla.kv_lora_rank.
QString settingLabel(const std::string& key);

} // namespace bubblescope
