#include "cluster/tcp_connection.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/digest.h"
#include "cluster/messages.h"

namespace weir {
namespace {

constexpr std::string_view kLetters = "WEIRWIRE";
constexpr std::string_view kVersionAlert("\x15\x03\x03\x00\x02\x02\x46", 7);  // As TLS has it.
constexpr size_t kHeadBytes = sizeof(uint32_t);
constexpr uint32_t kHasMore = 1U << 31;
constexpr size_t kMostFrameBytes = 1 << 20;
constexpr size_t kMostHandshakeBytes = 64;
// An event may take a gigabyte.
constexpr size_t kMostMessageBytes = 2'000'000'000;
constexpr size_t kWorthWritingBytes = 128 << 10;

void add_frames(std::string& out, std::string_view message) {
  do {
    const std::string_view frame = message.substr(0, kMostFrameBytes);
    message.remove_prefix(frame.size());
    const uint32_t head = frame.size() | (message.empty() ? 0 : kHasMore);
    out.append(reinterpret_cast<const char*>(&head), kHeadBytes).append(frame);
  } while (!message.empty());
}

unsigned give_key(SSL* tls, unsigned char* key) {
  const auto* trust = static_cast<const TcpTrust*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls)));
  const std::string derived = hmac_sha256(trust->secret(), "tls");
  std::ranges::copy(derived, key);
  return derived.size();
}

}  // namespace

TcpTrust::TcpTrust(std::string secret, bool encrypts) : secret_(std::move(secret)) {
  if (!encrypts) return;
  tls_ = SSL_CTX_new(TLS_method());
  WEIR_ASSERT(tls_);
  SSL_CTX_set_app_data(tls_, this);
  SSL_CTX_set_min_proto_version(tls_, TLS1_3_VERSION);
  SSL_CTX_set_ciphersuites(tls_, "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_num_tickets(tls_, 0);
  SSL_CTX_set_mode(tls_, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_options(tls_, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_psk_server_callback(
      tls_, [](SSL* tls, const char*, unsigned char* key, unsigned) { return give_key(tls, key); });
  SSL_CTX_set_psk_client_callback(
      tls_, [](SSL* tls, const char*, char* identity, unsigned, unsigned char* key, unsigned) {
        std::memcpy(identity, "weir", sizeof "weir");
        return give_key(tls, key);
      });
}

TcpTrust::~TcpTrust() { SSL_CTX_free(tls_); }

TcpConnection::TcpConnection(int socket, bool has_dialed, std::string peer, Owner& owner,
                             const TcpTrust& trust, int64_t now_ns)
    : socket_(socket),
      has_dialed_(has_dialed),
      peer_(std::move(peer)),
      owner_(owner),
      trust_(trust),
      greeting_(std::string(kLetters) + static_cast<char>(kWireVersion) + random_bytes(32)),
      heard_ns_(now_ns) {
  add_frames(out_, greeting_);
  if (!trust.tls()) return;
  tls_ = SSL_new(trust.tls());
  WEIR_ASSERT(tls_);
  SSL_set_fd(tls_, socket);
  // No certificate is trusted, so a server that offers one in place of the key is refused. A server
  // has only the key, and would refuse that too if it were told to verify.
  if (has_dialed) SSL_set_verify(tls_, SSL_VERIFY_PEER, nullptr);
  has_dialed ? SSL_set_connect_state(tls_) : SSL_set_accept_state(tls_);
}

TcpConnection::~TcpConnection() {
  SSL_free(tls_);
  ::close(socket_);
}

void TcpConnection::send(std::string_view message) {
  std::unique_lock lock(mutex_);
  if (is_broken_) return;
  add_frames(is_trusted_ ? out_ : held_, message);
  if (awaits_room_) return;
  if (out_.size() - written_ >= kWorthWritingBytes) return write_out();
  if (std::exchange(is_noted_, true)) return;
  lock.unlock();
  owner_.note_output(shared_from_this());
}

void TcpConnection::close() {
  const std::lock_guard lock(mutex_);
  break_off();
}

std::string TcpConnection::fault() {
  const std::lock_guard lock(mutex_);
  return fault_;
}

void TcpConnection::break_off(std::string_view why) {
  if (is_broken_.exchange(true)) return;
  if (!why.empty()) fault_ = fmt::format("refused a connection with {}, which {}", peer_, why);
  shutdown(socket_, SHUT_RDWR);
  out_ = held_ = {};
  written_ = 0;
  owner_.interrupt();
}

size_t TcpConnection::settle(int64_t result, bool is_read) {
  if (result > 0) {
    carried_.fetch_add(result, std::memory_order_relaxed);
    return result;
  }
  const bool would_block = result < 0 && (errno == EAGAIN || errno == EINTR);
  const int cause = tls_           ? SSL_get_error(tls_, static_cast<int>(result))
                    : !would_block ? SSL_ERROR_SYSCALL
                    : is_read      ? SSL_ERROR_WANT_READ
                                   : SSL_ERROR_WANT_WRITE;
  if (cause == SSL_ERROR_WANT_WRITE) {
    if (!awaits_room_.exchange(true)) owner_.interrupt();
  } else if (cause != SSL_ERROR_WANT_READ) {
    // OpenSSL hangs up on plain text without a word, which would leave the caller none the wiser.
    if (cause == SSL_ERROR_SSL && !has_dialed_ && SSL_get_state(tls_) == TLS_ST_BEFORE)
      ::send(socket_, kVersionAlert.data(), kVersionAlert.size(), MSG_NOSIGNAL);
    break_off(cause == SSL_ERROR_SSL && !is_trusted_
                  ? "is in another cluster, or has another --link-tls"
                  : "");
  }
  return 0;
}

size_t TcpConnection::read_some(char* bytes, size_t size) {
  if (!tls_) return settle(recv(socket_, bytes, size, 0), true);
  ERR_clear_error();
  return settle(SSL_read(tls_, bytes, static_cast<int>(size)), true);
}

size_t TcpConnection::write_some(std::string_view bytes) {
  if (!tls_) return settle(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), false);
  ERR_clear_error();
  return settle(
      SSL_write(tls_, bytes.data(), static_cast<int>(std::min(bytes.size(), kMostFrameBytes))),
      false);
}

void TcpConnection::flush() {
  const std::lock_guard lock(mutex_);
  is_noted_ = false;
  write_out();
}

void TcpConnection::write_out() {
  while (!is_broken_ && written_ < out_.size()) {
    const size_t count = write_some(std::string_view(out_).substr(written_));
    if (count == 0 && (!tls_ || !SSL_want_read(tls_))) {
      if (written_ > out_.size() / 2) out_.erase(0, std::exchange(written_, 0));
      return;
    }
    if (count == 0) return void(awaits_room_ = false);
    written_ += count;
  }
  awaits_room_ = false;
  written_ = 0;
  out_.capacity() > 8 * kMostFrameBytes ? std::string().swap(out_) : out_.clear();
}

void TcpConnection::receive(int64_t now_ns, const std::function<void(std::string_view)>& take) {
  // More than a record of TLS, so that none is left half read.
  constexpr size_t kLeastRoom = 32 << 10;
  for (size_t total = 0; total < kMostFrameBytes;) {
    std::unique_lock lock(mutex_);
    const size_t room = is_trusted_ ? 8 * kLeastRoom : kLeastRoom;
    if (in_.size() < received_ + room) in_.resize(received_ + room);
    const size_t count = is_broken_ ? 0 : read_some(&in_[received_], room);
    // TLS may have been waiting for this.
    if (!is_trusted_) write_out();
    if (count == 0) return;
    if (is_trusted_) heard_ns_ = now_ns;
    lock.unlock();
    received_ += count;
    total += count;
    take_frames(take);
    if (!tls_ && count < room) return;
  }
}

void TcpConnection::take_frames(const std::function<void(std::string_view)>& take) {
  std::string_view rest(in_.data(), received_);
  while (!is_broken_ && rest.size() >= kHeadBytes) {
    uint32_t head = 0;
    std::memcpy(&head, rest.data(), kHeadBytes);
    const size_t size = head & ~kHasMore;
    if (size > (is_trusted_ ? kMostFrameBytes : kMostHandshakeBytes) ||
        message_.size() + size > kMostMessageBytes) {
      const std::lock_guard lock(mutex_);
      return break_off(is_trusted_ ? "sent too long a message"
                                   : "is no node of Weir's, or has another --link-tls");
    }
    if (rest.size() < kHeadBytes + size) break;
    const std::string_view frame = rest.substr(kHeadBytes, size);
    rest.remove_prefix(kHeadBytes + size);
    if (!is_trusted_) {
      const std::lock_guard lock(mutex_);
      hear_handshake(frame);
    } else if (head & kHasMore) {
      message_ += frame;
    } else if (size > 0) {
      message_.empty() ? take(frame) : take(std::exchange(message_, {}).append(frame));
    }
  }
  std::memmove(in_.data(), rest.data(), received_ = rest.size());
}

// Each side's differs, so that neither can be played back.
std::string TcpConnection::proof(bool is_dialers) const {
  return hmac_sha256(trust_.secret(),
                     (is_dialers ? "dialer" : "listener") +
                         (has_dialed_ ? greeting_ + peer_greeting_ : peer_greeting_ + greeting_));
}

void TcpConnection::hear_handshake(std::string_view frame) {
  if (peer_greeting_.empty()) {
    if (frame.size() <= kLetters.size() || !frame.starts_with(kLetters))
      return break_off("is no node of Weir's");
    if (frame[kLetters.size()] != kWireVersion)
      return break_off("runs a release of Weir that this one cannot talk to");
    peer_greeting_ = frame;
    add_frames(out_, proof(has_dialed_));
  } else {
    if (!is_same_secret(frame, proof(!has_dialed_)))
      return break_off("does not know this cluster's secret");
    is_trusted_ = true;
    out_ += std::exchange(held_, {});
  }
  write_out();
}

void TcpConnection::keep_alive(int64_t now_ns, int64_t patience_ns) {
  if (now_ns > heard_ns_ + patience_ns) return close();
  if (is_trusted_ && now_ns > signed_ns_ + patience_ns / 8) {
    signed_ns_ = now_ns;
    send({});
  }
}

}  // namespace weir
