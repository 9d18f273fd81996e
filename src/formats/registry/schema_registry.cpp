#include "formats/registry/schema_registry.h"

#include <set>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/escapes.h"
#include "base/text.h"

namespace weir {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostCachedSchemas = 1000;
constexpr size_t kMostReferences = 200;
// An id that is unknown now may be given out later.
constexpr std::chrono::seconds kProblemLifetime(10);

std::string subject_path(std::string_view subject) {
  return "/subjects/" + percent_encoded(subject);
}

// A subject that names no context, as ":.sales:orders" does, is in that of the one referring to it.
std::string in_context_of(std::string_view referrer, const std::string& subject) {
  if (subject.starts_with(":.") || !referrer.starts_with(":.")) return subject;
  return std::string(referrer.substr(0, referrer.find(':', 1) + 1)) + subject;
}

std::optional<std::string> text_of(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_string()) return std::nullopt;
  return found->get<std::string>();
}

std::optional<uint32_t> count_of(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || !found->is_number_unsigned() || *found > INT32_MAX)
    return std::nullopt;
  return found->get<uint32_t>();
}

// One conversation with the registry.
class Requests {
 public:
  Requests(RegistryLink& link, const RegistryOptions& options) : link_(link), options_(options) {}

  RegisteredSchema find(uint32_t id) {
    const auto problem = [&](std::string_view what, std::string hint) {
      return RegisteredSchema{
          .problem = {.message = fmt::format("the message's schema, with id {}, {}", id, what),
                      .hint = std::move(hint)}};
    };
    const auto reply = id <= INT32_MAX ? get(fmt::format("/schemas/ids/{}", id)) : std::nullopt;
    if (!reply) {
      return problem("is not in " + options_.name,
                     fmt::format("check that '{}url' is the registry that its producer uses",
                                 options_.option_prefix));
    }
    if (const std::string kind = text_of(*reply, "schemaType").value_or("AVRO"); kind != "AVRO") {
      return problem(fmt::format("is {}, not Avro", printable(quote(kind))),
                     "have its producer write Avro or plain JSON");
    }
    if (const auto missing = gather(*reply, text_of(*reply, "subject").value_or("")))
      return problem(*missing, "register the schemas that it refers to");
    try {
      const auto references = std::span(texts_).first(texts_.size() - 1);
      return {
          std::make_shared<AvroSchema>(texts_.back(), AvroSchema::Defaults::Ignore, references)};
    } catch (const RunError& error) {
      return problem("is not valid: " + error.message, "have its producer register a valid schema");
    }
  }

  uint32_t id_of(const std::string& subject, const std::string& schema) {
    const std::string path =
        subject_path(subject) + (options_.registers_schemas ? "/versions" : "");
    const RegistryReply reply = link_.request(
        path, Json{{"schema", schema}}.dump(-1, ' ', false, Json::error_handler_t::replace));
    const std::string named = printable(quote(subject));
    if (reply.status == 409) {
      throw RunError(
          fmt::format("{} finds the table's schema incompatible with those of the subject {}{}",
                      options_.name, named, reply.explanation()),
          fmt::format("declare the columns as that subject has them, give its schema in "
                      "'{0}schema', or set another '{0}subject'",
                      options_.option_prefix));
    }
    if (reply.is_not_found() && !options_.registers_schemas) {
      throw RunError(
          fmt::format("{} does not have the table's schema under the subject {}", options_.name,
                      named),
          fmt::format("give a registered schema in '{}schema', or remove 'auto.register.schemas'",
                      options_.option_prefix));
    }
    const auto id = count_of(body_of(reply, "register a schema under the subject " + named), "id");
    if (!id) reject_reply();
    return *id;
  }

 private:
  std::optional<Json> get(const std::string& path) {
    const RegistryReply reply = link_.request(path, "");
    if (reply.is_not_found()) return std::nullopt;
    return body_of(reply, "read a schema");
  }

  // Adds the schema's text after those of all that it refers to, or says why it cannot. Of several
  // references with one name the first counts throughout, as it did for the writer.
  std::optional<std::string> gather(const Json& schema, const std::string& own_subject) {
    const auto references = schema.find("references");
    for (size_t i = 0;
         references != schema.end() && references->is_array() && i < references->size(); ++i) {
      const Json& reference = (*references)[i];
      const auto name = text_of(reference, "name");
      const auto given_subject = text_of(reference, "subject");
      if (!name || !given_subject) reject_reply();
      if (!names_.insert(*name).second) continue;
      if (names_.size() > kMostReferences)
        return fmt::format("refers to more than {} others", kMostReferences);
      const std::string subject = in_context_of(own_subject, *given_subject);
      const auto number = count_of(reference, "version");
      const std::string version = number ? std::to_string(*number) : "latest";
      const std::string path = fmt::format("{}/versions/{}", subject_path(subject), version);
      auto referred = get(path);
      if (!referred) referred = get(path + "?deleted=true");
      if (!referred) {
        return fmt::format("refers to version {} of {}, which is not in {}", version,
                           printable(quote(subject)), options_.name);
      }
      if (auto missing = gather(*referred, subject)) return missing;
    }
    auto text = text_of(schema, "schema");
    if (!text) reject_reply();
    texts_.push_back(std::move(*text));
    return std::nullopt;
  }

  Json body_of(const RegistryReply& reply, const std::string& purpose) const {
    if (reply.status == 200) return Json::parse(reply.body, nullptr, false);
    // What it says about a login may repeat the login.
    if (reply.status == 401) {
      throw RunError(fmt::format("{} needs a valid login (status 401)", options_.name),
                     fmt::format("check '{0}basic-auth.user-info' or '{0}bearer-auth.token'",
                                 options_.option_prefix));
    }
    if (reply.status == 403) {
      throw RunError(
          fmt::format("{} does not allow this login to {} (status 403)", options_.name, purpose),
          "grant it that right in the registry");
    }
    if (reply.status == 422) {
      throw RunError(fmt::format("{} refuses to {}{}", options_.name, purpose, reply.explanation()),
                     "correct the schema or the subject, or the subject's mode in the registry");
    }
    throw RunError(fmt::format("{} answers with status {} when asked to {}", options_.name,
                               reply.status, purpose),
                   fmt::format("check '{}url'", options_.option_prefix));
  }

  [[noreturn]] void reject_reply() const {
    throw RunError(fmt::format("{} does not answer as a schema registry does", options_.name),
                   fmt::format("check '{}url'", options_.option_prefix));
  }

  RegistryLink& link_;
  const RegistryOptions& options_;
  std::set<std::string> names_;  // Of the references so far.
  std::vector<std::string> texts_;
};

}  // namespace

// Those who waited while a request failed share its failure, and do not each wait for their own.
void SchemaRegistry::take_turn(const std::function<void()>& use_link) {
  std::unique_lock lock(mutex_);
  const uint64_t failures_before = failures_;
  lock.unlock();
  const std::lock_guard turn(link_mutex_);
  if (failures_ != failures_before && last_failure_) throw Unavailable(*last_failure_);
  try {
    use_link();
  } catch (const Unavailable& failure) {
    lock.lock();
    ++failures_;
    last_failure_ = failure;
    throw;
  }
}

std::optional<RegisteredSchema> SchemaRegistry::find_cached(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = schemas_.find(id);
  if (found == schemas_.end()) return std::nullopt;
  const auto& [value, time] = found->second;
  if (!value.schema && std::chrono::steady_clock::now() - time > kProblemLifetime)
    return std::nullopt;
  return value;
}

RegisteredSchema SchemaRegistry::find(uint32_t id) {
  std::optional<RegisteredSchema> found = find_cached(id);
  if (found) return *found;
  RegisteredSchema result;
  take_turn([&] {
    found = find_cached(id);
    result = found ? *found : Requests(*link_, options_).find(id);
    const std::lock_guard lock(mutex_);
    if (schemas_.size() >= kMostCachedSchemas) {
      std::erase_if(schemas_, [](const auto& entry) { return !entry.second.value.schema; });
    }
    if (schemas_.size() >= kMostCachedSchemas) schemas_.erase(schemas_.begin());
    schemas_[id] = {result, std::chrono::steady_clock::now()};
  });
  return result;
}

uint32_t SchemaRegistry::id_of(const std::string& subject, const std::string& schema) {
  uint32_t id = 0;
  take_turn([&] {
    const auto found = ids_.find({subject, schema});
    id = found != ids_.end() ? found->second : Requests(*link_, options_).id_of(subject, schema);
    ids_[{subject, schema}] = id;
  });
  return id;
}

}  // namespace weir
