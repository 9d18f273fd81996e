#include "cluster/tcp_network.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <chrono>

#include <gmock/gmock.h>

#include "base/digest.h"
#include "base/hash.h"
#include "cluster/messages.h"

namespace weir {
namespace {

using testing::HasSubstr;

constexpr int64_t kPatienceMs = 8'000;

// A network on loopback, whose clock stands still unless a test moves it.
class Peer final : public Network::Listener {
 public:
  explicit Peer(const std::string& secret = "secret", bool encrypts = false)
      : network(port_, clock, secret, encrypts, kPatienceMs) {
    network.listen(*this);
  }

  std::vector<std::string> messages() { return locked(messages_); }
  size_t count() {
    const std::lock_guard lock(mutex_);
    return messages_.size();
  }
  std::optional<std::string> fault() { return locked(fault_); }
  ConnectionPtr caller() { return locked(caller_); }

 private:
  template <typename T>
  T locked(const T& value) {
    const std::lock_guard lock(mutex_);
    return value;
  }

  void on_message(const ConnectionPtr& connection, std::string_view message) override {
    const std::lock_guard lock(mutex_);
    caller_ = connection;
    messages_.emplace_back(message);
  }
  void on_close(const ConnectionPtr&, const std::string& fault) override {
    const std::lock_guard lock(mutex_);
    fault_ = fault;
  }

  std::mutex mutex_;
  std::vector<std::string> messages_;
  std::optional<std::string> fault_;
  ConnectionPtr caller_;
  TcpPort port_{"127.0.0.1:0", std::nullopt};

 public:
  ManualClock clock;
  TcpNetwork network;
};

// Does a worker's part until the condition holds, or a minute has passed.
bool drive(std::initializer_list<Peer*> peers, const std::function<bool()>& is_done) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!is_done()) {
    if (std::chrono::steady_clock::now() > end) return false;
    for (Peer* peer : peers) {
      std::atomic<bool> asleep = true;
      peer->network.tend(true);
      peer->network.sleep(200'000, asleep);
    }
  }
  return true;
}

TEST(TcpNetwork, CarriesWholeMessagesInOrderBothWays) {
  Random random(1);
  std::string noise(6 << 20, '\0');
  for (size_t i = 0; i < noise.size(); i += 61) noise[i] = static_cast<char>(random.next());
  std::vector<std::string> sent;
  for (const size_t size : {1, (1 << 20) - 1, 1 << 20, (1 << 20) + 1, 2 << 20, 5 << 20, 3})
    sent.push_back(noise.substr(random.below(1000), size));
  while (sent.size() < 300) sent.push_back(noise.substr(sent.size(), 1 + random.below(20'000)));
  for (const bool encrypts : {false, true}) {
    SCOPED_TRACE(encrypts);
    Peer a("secret", encrypts), b("secret", encrypts);
    const ConnectionPtr connection = a.network.dial(b.network.address());
    for (const std::string& message : sent) connection->send(message);
    ASSERT_TRUE(drive({&a, &b}, [&] { return b.count() > 0 || b.fault(); }));
    ASSERT_EQ(b.fault(), std::nullopt);
    const std::jthread answers([&] {
      for (const std::string& message : sent) b.caller()->send(message);
    });
    ASSERT_TRUE(drive({&a, &b}, [&] { return a.count() + b.count() == 2 * sent.size(); }));
    EXPECT_TRUE(a.messages() == sent);
    EXPECT_TRUE(b.messages() == sent);
    connection->close();
    ASSERT_TRUE(drive({&a, &b}, [&] { return a.fault() && b.fault(); }));
    EXPECT_EQ(*a.fault() + *b.fault(), "");
  }
}

TEST(TcpNetwork, TellsBothSidesOfSettingsThatDiffer) {
  struct Case {
    std::string secret;
    bool dialer_encrypts, listener_encrypts;
    std::string fault;
  };
  const Case cases[] = {
      {"wrong", false, false, "does not know this cluster's secret"},
      {"wrong", true, true, "is in another cluster"},
      {"secret", true, false, "has another --link-tls"},
      {"secret", false, true, "has another --link-tls"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(&c - cases);
    Peer a(c.secret, c.dialer_encrypts), b("secret", c.listener_encrypts);
    a.network.dial(b.network.address())->send("hello");
    ASSERT_TRUE(drive({&a, &b}, [&] { return a.fault() && b.fault(); }));
    EXPECT_THAT(*a.fault(), HasSubstr(c.fault));
    EXPECT_THAT(*b.fault(), HasSubstr(c.fault));
    EXPECT_EQ(a.count() + b.count(), 0);
  }
}

std::string head(uint32_t size) { return {reinterpret_cast<const char*>(&size), sizeof size}; }
std::string frame(const std::string& bytes) { return head(bytes.size()) + bytes; }
std::string greeting(int version) {
  return "WEIRWIRE" + std::string(1, static_cast<char>(version)) + std::string(32, 'r');
}

// Speaks to a peer byte by byte.
class BareCaller {
 public:
  explicit BareCaller(Peer& peer) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const std::string name = peer.network.address();
    const sockaddr_in address{
        AF_INET, htons(std::stoi(name.substr(name.find(':') + 1))), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    const auto size = std::ssize(heard_);
    EXPECT_TRUE(drive({&peer}, [&] {
      return recv(socket_, heard_.data(), size, MSG_PEEK | MSG_DONTWAIT) == size;
    }));
  }
  ~BareCaller() { close(socket_); }

  void say(const std::string& bytes) const {
    EXPECT_EQ(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  }
  void shake_hands() const {
    const std::string own = greeting(kWireVersion);
    say(frame(own) + frame(hmac_sha256("secret", "dialer" + own + heard_.substr(4))));
  }

 private:
  int socket_;
  std::string heard_ = frame(greeting(0));
};

TEST(TcpNetwork, RefusesWhatIsNotItsProtocol) {
  struct Case {
    bool shakes_hands;
    std::string bytes, fault;
  };
  const Case cases[] = {
      {false, frame(greeting(kWireVersion + 1)), "runs a release of Weir that this one cannot"},
      {false, "GET / HTTP/1.1\r\n\r\n", "is no node of Weir's"},
      {false, frame("short"), "is no node of Weir's"},
      {false, frame(""), "is no node of Weir's"},
      {false, frame(greeting(kWireVersion)), "does not know this cluster's secret"},
      {true, head((1 << 20) + 1), "sent too long a message"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(&c - cases);
    Peer peer;
    const BareCaller caller(peer);
    if (c.shakes_hands) caller.shake_hands();
    caller.say(c.bytes + frame("hello"));
    ASSERT_TRUE(drive({&peer}, [&] { return peer.fault().has_value(); }));
    EXPECT_THAT(*peer.fault(), HasSubstr("refused a connection with 127.0.0.1, which " + c.fault));
    EXPECT_EQ(peer.count(), 0);
  }
}

TEST(TcpNetwork, DropsACallerThatNeverSpeaks) {
  Peer peer;
  const BareCaller caller(peer);
  peer.clock.advance_ns((kPatienceMs + 1) * kNanosPerMilli);
  EXPECT_TRUE(drive({&peer}, [&] { return peer.fault().has_value(); }));
}

TEST(TcpNetwork, KeepsAnIdleConnectionUntilTheOtherFallsSilent) {
  Peer a, b;
  const ConnectionPtr connection = a.network.dial(b.network.address());
  connection->send("hello");
  ASSERT_TRUE(drive({&a, &b}, [&] { return b.count() == 1; }));
  const auto carried = [&] { return connection->bytes_carried() + b.caller()->bytes_carried(); };
  // Each counts the sign of life that it sends, and the one that it gets.
  int64_t expected = 2 * connection->bytes_carried();
  for (int quarter = 0; quarter < 6; ++quarter) {
    for (Peer* peer : {&a, &b}) peer->clock.advance_ns(kPatienceMs / 4 * kNanosPerMilli);
    expected += 16;
    ASSERT_TRUE(drive({&a, &b}, [&] { return carried() >= expected; }));
  }
  EXPECT_FALSE(connection->is_broken());
  ASSERT_TRUE(drive({&a, &b}, [&] {
    a.clock.advance_ns(kPatienceMs * kNanosPerMilli);
    return a.fault() && b.fault();
  }));
  EXPECT_EQ(*a.fault(), "");
  EXPECT_EQ(b.count(), 1);
}

TEST(TcpPort, RefusesAddressesThatCannotServe) {
  const TcpPort taken("127.0.0.1:0", std::nullopt);
  EXPECT_THROW(TcpPort(taken.name(), std::nullopt), SqlError);
  EXPECT_THROW(TcpPort("127.0.0.1", std::nullopt), SqlError);
  EXPECT_THROW(TcpPort("127.0.0.1:65536", std::nullopt), SqlError);
}

}  // namespace
}  // namespace weir
