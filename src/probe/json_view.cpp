#include <nlohmann/json.hpp>

#include "probe/views.h"

namespace weir::probe {
namespace {

using Json = nlohmann::ordered_json;

void add_counts(Json& json, const std::optional<EventCounts>& events,
                const std::optional<BytesRead>& bytes) {
  json["instructions"] = events ? Json(events->instructions) : Json();
  json["cycles"] = events ? Json(events->cycles) : Json();
  json["bytes"] = !bytes ? Json()
                         : Json{{"total", bytes->total()},
                                {"sockets", bytes->sockets},
                                {"files", bytes->files},
                                {"pipes", bytes->pipes}};
}

Json with_costs(Json json, const Share& share, const Profile& profile) {
  const double bytes = profile.bytes ? static_cast<double>(profile.bytes->total()) : 0;
  const auto add = [&](const std::string& name, bool is_known, double value) {
    json[name] = is_known ? Json(value) : Json();
    json[name + "_margin"] =
        is_known && share.margin > 0 ? Json(value * share.margin / share.share) : Json();
  };
  json["samples"] = share.samples;
  add("share", true, share.share);
  add("cpu_seconds", true, share.cpu_seconds);
  add("cpu_ns_per_byte", bytes > 0, 1e9 * share.cpu_seconds / bytes);
  add("instructions", share.instructions.has_value(), share.instructions.value_or(0));
  add("instructions_per_byte", share.instructions && bytes > 0,
      share.instructions.value_or(0) / bytes);
  return json;
}

}  // namespace

std::string as_json(const Profile& profile, const Attribution& attribution) {
  Json json = {{"method", profile.method},
               {"frequency", profile.frequency},
               {"seconds", profile.seconds},
               {"samples", attribution.samples},
               {"lost_samples", profile.lost_samples},
               {"cpu_seconds", profile.cpu_seconds}};
  add_counts(json, profile.events, profile.bytes);
  json["read_call_bytes"] = profile.read_call_bytes ? Json(*profile.read_call_bytes) : Json();
  for (const char* list : {"processes", "sides", "operations", "functions", "not_measured"})
    json[list] = Json::array();
  for (const Profile::Member& process : profile.processes) {
    const auto engine = attribution.engines.find(process.id);
    json["processes"].push_back(
        {{"pid", process.id},
         {"name", process.name},
         {"engine", engine == attribution.engines.end() ? Json() : Json(engine->second)},
         {"threads", process.threads},
         {"cpu_seconds", process.cpu_seconds}});
    add_counts(json["processes"].back(), process.events, process.bytes);
  }
  for (const auto& [side, share] : attribution.sides)
    json["sides"].push_back(with_costs({{"name", side_name(side)}}, share, profile));
  for (const auto& [operation, share] : attribution.operations)
    json["operations"].push_back(with_costs(
        {{"name", operation.name}, {"side", side_name(operation.side)}}, share, profile));
  for (const Attribution::Function& function : attribution.functions) {
    json["functions"].push_back({{"name", function.name},
                                 {"samples", function.own.samples},
                                 {"share", function.own.share},
                                 {"share_margin", function.own.margin},
                                 {"share_with_callees", function.with_callees.share}});
  }
  for (const Gap& gap : profile.gaps)
    json["not_measured"].push_back({{"what", gap.what}, {"hint", gap.remedy}});
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace weir::probe
