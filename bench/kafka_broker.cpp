#include "bench/kafka_broker.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "bench/kafka_topic.h"
#include "bench/process.h"

namespace weir::bench {
namespace {

constexpr std::string_view kMemoryFolder = "/dev/shm/";

std::string data_folder_for(const std::string& folder) {
  std::error_code error;
  const uintmax_t room = std::filesystem::space(kMemoryFolder, error).available;
  const auto free_memory = static_cast<uintmax_t>(sysconf(_SC_AVPHYS_PAGES) * getpagesize());
  if (error || std::min(room, free_memory) < 2 * KafkaTopic::kRetainedBytes) {
    return folder + "/services";
  }
  return std::string(kMemoryFolder) + std::filesystem::path(folder).filename().string();
}

}  // namespace

KafkaBroker::KafkaBroker(const std::string& folder)
    : data_folder_(data_folder_for(folder)), guard_("kafka", data_folder_) {
  // Those of Kafka's own start script.
  setenv("KAFKA_OPTS", "-Xms1g -Xmx1g -XX:+UseG1GC -XX:MaxGCPauseMillis=20", 0);
  const std::string messages = folder + "/services.txt";
  const auto read_address = [&](std::string_view line) {
    constexpr std::string_view kLead = "kafka: ";
    if (line.starts_with(kLead)) address_ = line.substr(0, line.find(',')).substr(kLead.size());
  };
  try {
    run_program({services_tool(), "start", "kafka", "--dir", data_folder_, "--free-ports", "--set",
                 "log.retention.check.interval.ms=2000"},
                messages, read_address);
  } catch (const std::runtime_error&) {
    throw std::runtime_error("cannot start Kafka; name a broker with --kafka\n" +
                             content_of(messages));
  }
}

bool KafkaBroker::is_in_memory() const { return data_folder_.starts_with(kMemoryFolder); }

}  // namespace weir::bench
