#include "gui/setup/setting_text.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/device.h"
#include "frameworks/key_choices.h"
#include "gui/setup/typed_numbers.h"
#include "optimize/search/search.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/schema.h"
#include "syntax/json/json_text.h"

#include <QRegularExpression>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

NumberKind numberKindOf(const Json& schema) {
    return schema.value("type", "") == "integer" ? NumberKind::Whole : NumberKind::Any;
}

/// In a field commas part the numbers, as in a config's list, unless something else does.
QString asCells(const QString& text, NumberKind kind) {
    static const QRegularExpression otherSeparator(QStringLiteral("[[;\t\uff1b\uff3b]|\\d +\\d"));
    static const QRegularExpression tightComma(R"(\d,\d)");
    if (text.contains(otherSeparator)) {
        return text;
    }
    if (kind == NumberKind::Any && text.contains(tightComma) && text.contains(", ") && !text.contains('.')) {
        refuse("", "in '{}' a comma could be a decimal mark or part two numbers. Write 1.5, 2.5 or 1,5; 2,5.",
               excerpt(text.toStdString()));
    }
    return '[' + text + ']';
}

Json numberRows(const QString& text, NumberKind kind) {
    Json rows = Json::array();
    for (const auto& row : pastedNumbers(asCells(text, kind), kind)) {
        rows.push_back(Json::array());
        for (const auto& cell : row) {
            if (!cell) {
                refuse("", "the list has a gap. Write a number between every two commas.");
            }
            rows.back().push_back(numberAsTyped(*cell));
        }
    }
    return rows;
}

Json listValue(const Json& item, const QString& text) {
    static const QRegularExpression betweenWords(R"([\s,;\[\]"'\x{ff0c}\x{3001}\x{ff1b}]+)");
    const std::string type = item.value("type", "");
    if (type == "integer" || type == "number") {
        return numberRows(text, numberKindOf(item))[0];
    }
    if (type == "array") {
        return numberRows(text, NumberKind::Whole);
    }
    Json words = Json::array();
    for (const QString& word : text.split(betweenWords, Qt::SkipEmptyParts)) {
        if (type == "boolean" && (word == "on" || word == "off")) {
            words.push_back(word == "on");
        } else {
            words.push_back(word.toStdString());
        }
    }
    return words;
}

/// Spaces belong to the items.
Json phrasesOf(const QString& text) {
    static const QRegularExpression betweenPhrases(R"([,;\[\]"'\x{ff0c}\x{3001}\x{ff1b}])");
    Json phrases = Json::array();
    for (const QString& phrase : text.split(betweenPhrases)) {
        if (!phrase.trimmed().isEmpty()) {
            phrases.push_back(phrase.simplified().toStdString());
        }
    }
    return phrases;
}

Json matrixValue(const QString& text) {
    static const QRegularExpression ofAList(QStringLiteral("[[;\\s\uff0c\u3001\uff1b\uff3b]|,.*,|\\..*,.*\\."));
    if (!text.contains(ofAList)) {
        return numberAsTyped(typedNumber(text));
    }
    const Json rows = numberRows(text, NumberKind::Any);
    return rows.size() == 1 ? rows[0] : rows;
}

Json valueOfType(const Json& schema, const QString& text) {
    const std::string type = schema.value("type", "");
    if (type == "integer" || type == "number") {
        return numberAsTyped(typedNumber(text, numberKindOf(schema)));
    }
    if (type == "boolean" || (type.empty() && (text == "on" || text == "off"))) {
        return text == "on";
    }
    if (type == "array") {
        return listValue(schema.at("items"), text);
    }
    return schema.contains("anyOf") && !schema.contains("properties") ? matrixValue(text) : Json(text.toStdString());
}

} // namespace

QString settingText(const Json& value) {
    if (value.is_null()) {
        return {};
    }
    if (value.is_boolean()) {
        return value.get<bool>() ? "on" : "off";
    }
    if (value.is_number()) {
        return numberText(value.get<double>());
    }
    if (value.is_string()) {
        return QString::fromStdString(value.get<std::string>());
    }
    QStringList items;
    for (const Json& item : value) {
        items << (item.is_array() ? '[' + settingText(item) + ']' : settingText(item));
    }
    return items.join(", ");
}

bool isTypedAsJson(const std::string& key) {
    return key == "model.blocks" || key == "training.document_histogram";
}

Json settingValue(const std::string& key, const QString& text) {
    if (text.trimmed().isEmpty()) {
        return nullptr;
    }
    try {
        if (key.starts_with("search.") && text.contains("..")) {
            return valueAt(writeSettings(withSearchValues({}, key.substr(key.find('.') + 1), text.toStdString())), key);
        }
        if (const auto count = key == "training.token_budget" ? parseCount(text.toStdString()) : std::nullopt) {
            return numberAsTyped(*count);
        }
        if (isTypedAsJson(key)) {
            return parseJson(text.toStdString());
        }
        if (key == "model.layer_blocks" || key == "model.mtp_blocks") {
            return phrasesOf(text);
        }
        return valueOfType(schemaOf(key), text.trimmed());
    } catch (const Refusal& refusal) {
        refuse(key, "{}", refusal.diagnostic().message);
    }
}

QStringList settingChoices(const std::string& key) {
    std::vector<std::string> names = choicesOfKey(key);
    if (schemaOf(key).value("type", "") == "boolean") {
        names = {"on", "off"};
    }
    std::ranges::replace(names, "true", "on");
    std::ranges::replace(names, "false", "off");
    QStringList choices;
    std::ranges::transform(names, std::back_inserter(choices), QString::fromStdString);
    return choices;
}

QString choiceNote(const std::string& key, const QString& choice) {
    if (key == "parallel.schedule") {
        return QString::fromStdString(std::string(scheduleNamed(choice.toStdString()).summary));
    }
    if (key == "cluster.device") {
        const DeviceFigures& figures = devicePreset(choice.toStdString()).figures;
        return QObject::tr("%1: %2 TFLOP/s, %3 GiB")
            .arg(QString::fromStdString(figures.name.value_or("")), numberText(figures.bf16Tflops.value_or(0)),
                 numberText(figures.hbmGib.value_or(0)));
    }
    return {};
}

QString settingLabel(const std::string& key) {
    static const QStringList capitals{"mla", "mlp", "mtp", "ffn", "kv",  "qk",  "qkv",  "dp",   "tp", "pp",
                                      "cp",  "ep",  "vpp", "p2p", "hbm", "fp8", "bf16", "fp32", "q",  "v"};
    static const QMap<QString, QString> spellings{
        {"gib", "GiB"},      {"us", "\u00b5s"}, {"tflops", "TFLOP/s"},
        {"moe", "MoE"},      {"lora", "LoRA"},  {"zero", "ZeRO"},
        {"seq", "sequence"}, {"len", "length"}, {"microbatches", "micro-batches"}};
    QStringList parts = QString::fromStdString(key).split('.');
    if (parts.size() > 1) {
        parts.removeFirst();
    }
    parts.removeAll("figures");
    QStringList words = parts.join('_').replace("gb_s", "GB/s").split('_');
    for (QString& word : words) {
        word = capitals.contains(word) ? word.toUpper() : spellings.value(word, word);
    }
    const QString label = words.join(' ');
    return label.left(1).toUpper() + label.mid(1);
}

} // namespace bubblescope
