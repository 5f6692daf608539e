#include "project/kept_variables.h"

#include "base/text.h"
#include "syntax/shell/unknown_value.h"

#include <utility>

namespace bubblescope {
namespace {

/// Of a value such as "--tensor-model-parallel-size 4 --api-key SECRET", only the words that matter.
void blankIdleWords(std::string& value, const std::function<bool()>& stillReadsTheSame) {
    constexpr std::string_view blank = "withheld";
    constexpr std::string_view between = " \t\n=";
    for (std::size_t start = value.find_first_not_of(between); start != std::string::npos;
         start = value.find_first_not_of(between, value.find_first_of(between, start))) {
        const std::string word = value.substr(start, value.find_first_of(between, start) - start);
        if (word.size() == value.size() || word.starts_with("--") || word == blank || word.size() < 4) {
            continue;
        }
        value.replace(start, word.size(), blank);
        if (!stillReadsTheSame()) {
            value.replace(start, blank.size(), word);
        }
    }
}

} // namespace

KeptVariables variablesToKeep(const Variables& given, const std::function<bool(const Variables&)>& readsTheSame) {
    KeptVariables kept;
    Variables trial = given;
    for (const auto& [name, value] : given) {
        // An unknown value is tried first: a default in the script that equals the value would hide its use.
        trial[name] = unknownResult({name});
        if (!readsTheSame(trial)) {
            blankIdleWords(trial[name] = value, [&] { return readsTheSame(trial); });
            kept.values[name] = trial[name];
            continue;
        }
        Variables without = trial;
        without.erase(name);
        if (readsTheSame(without)) {
            trial = std::move(without);
        } else {
            kept.withheld.push_back(name);
        }
    }
    return kept;
}

Variables variablesOf(const Provenance& provenance) {
    Variables variables = provenance.variables;
    for (const std::string& name : provenance.withheld) {
        variables.emplace(name, unknownResult({name}));
    }
    return variables;
}

} // namespace bubblescope
