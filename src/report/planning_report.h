#pragma once

#include "base/json.h"
#include "optimize/advise/advice.h"
#include "optimize/scale/scaling.h"
#include "report/report.h"

namespace bubblescope {

Table robustnessTable(const std::vector<Mishap>& mishaps);
/// "-6.6%".
std::string changeInWords(const Suggestion& suggestion);
/// The lists of advice under their headings.
void addAdvice(Report& report, const Advice& advice);
Json adviceJson(const Advice& advice);

Json budgetJson(const Budget& budget);
/// One page for someone who is no engineer. Refuses a step that has no budget, does not fit or would not launch.
/// `choice` says how the plan was chosen.
Report budgetPage(const Evaluation& evaluation, const std::string& choice = {});

/// A search's layouts as plans for a whole run. `steadiness` is each one's worst mishap.
Table planTable(const SearchResult& result, const std::vector<double>& steadiness);
Table scalingTable(const Scaling& scaling);
Json scalingJson(const Scaling& scaling);

} // namespace bubblescope
