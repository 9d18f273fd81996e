#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "base/escapes.h"
#include "expr/catalog.h"
#include "expr/functions/families.h"

namespace weir {
namespace {

using Text = std::string_view;

constexpr RowError kNoDigest{"OpenSSL refused to compute this hash",
                             "its configuration may forbid the algorithm; try SHA256"};
constexpr RowError kBadLength{"SHA2 has no length {1}", "write 224, 256, 384 or 512"};

// Sets OpenSSL up on first use, which keeps that out of every start of the program.
class Hasher {
 public:
  explicit Hasher(std::string algorithm) : algorithm_(std::move(algorithm)) {}

  RowResult<Text> operator()(Text bytes, std::string& out) {
    if (!context_) {
      digest_.reset(EVP_MD_fetch(nullptr, algorithm_.c_str(), nullptr), EVP_MD_free);
      context_.reset(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    }
    std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
    unsigned size = 0;
    if (!digest_ || !EVP_DigestInit_ex2(context_.get(), digest_.get(), nullptr) ||
        !EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) ||
        !EVP_DigestFinal_ex(context_.get(), hash.data(), &size)) {
      return kNoDigest;
    }
    append_hex(out, {reinterpret_cast<const char*>(hash.data()), size});
    return out;
  }

 private:
  std::string algorithm_;
  std::shared_ptr<EVP_MD> digest_;
  std::shared_ptr<EVP_MD_CTX> context_;
};

Binder hash(std::string algorithm, int bits) {
  return [bits, bound = per_row(Hasher(std::move(algorithm)))](Call& call) {
    call.take({Takes::TextOrBytes});
    return call.returns(Type(TypeKind::Char, bits / 4), bound);
  };
}

ExprPtr bind_sha2(Call& call) {
  static constexpr std::array<int64_t, 4> kBits = {224, 256, 384, 512};
  call.take({Takes::TextOrBytes, Takes::Integer});
  if (const auto bits = call.constant(1)) {
    if (std::ranges::count(kBits, bits->integer()) == 0) {
      call.reject(1, "SHA2 has no such length", std::string(kBadLength.hint));
    }
    return call.nested_call("SHA" + std::to_string(bits->integer()), {call.argument(0)});
  }
  auto digest = [hashers = std::array{Hasher("SHA224"), Hasher("SHA256"), Hasher("SHA384"),
                                      Hasher("SHA512")}](
                    Text bytes, int64_t bits, std::string& out) mutable -> RowResult<Text> {
    const size_t index = std::ranges::find(kBits, bits) - kBits.begin();
    return index == kBits.size() ? kBadLength : hashers[index](bytes, out);
  };
  return call.returns(Type(TypeKind::Varchar, 128), per_row(std::move(digest)));
}

}  // namespace

void add_hashes(FunctionCatalog& catalog) {
  catalog.add("MD5(STRING or BYTES)", "The hash, in small hexadecimal digits.", hash("MD5", 128));
  catalog.add("SHA1(STRING or BYTES)", "Likewise with SHA-1.", hash("SHA1", 160));
  catalog.add("SHA224(STRING or BYTES)", "Likewise with SHA-224.", hash("SHA224", 224));
  catalog.add("SHA256(STRING or BYTES)", "Likewise with SHA-256.", hash("SHA256", 256));
  catalog.add("SHA384(STRING or BYTES)", "Likewise with SHA-384.", hash("SHA384", 384));
  catalog.add("SHA512(STRING or BYTES)", "Likewise with SHA-512.", hash("SHA512", 512));
  catalog.add("SHA2(STRING or BYTES, bits INT)", "One of the last four, by its length.", bind_sha2);
}

}  // namespace weir
