#include "cluster/s3_client.h"

#include <deque>
#include <thread>

#include <gmock/gmock.h>
#include <httplib.h>

#include "base/unavailable.h"
#include "cluster/s3_storage.h"

namespace weir {
namespace {

using testing::HasSubstr;

// The made-up key and the time of the examples in Amazon's guide to Signature Version 4.
constexpr Timestamp kExampleTime = 1'369'353'600'000;
S3Settings example_settings(std::string endpoint = {}) {
  return {std::move(endpoint), "us-east-1", "AKIAIOSFODNN7EXAMPLE",
          "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
}

TEST(SignS3, AgreesWithAmazonsExamples) {
  const std::pair<S3Request, std::string> cases[] = {
      {{"GET", "test.txt", {}, {{"range", "bytes=0-9"}}},
       "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"},
      {{"PUT",
        "test$file.text",
        {},
        {{"date", "Fri, 24 May 2013 00:00:00 GMT"}, {"x-amz-storage-class", "REDUCED_REDUNDANCY"}},
        "Welcome to Amazon S3."},
       "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"},
      {{"GET", "", {{"lifecycle", ""}}},
       "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"},
      {{"GET", "", {{"max-keys", "2"}, {"prefix", "J"}}},
       "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"},
  };
  for (auto [request, signature] : cases) {
    request.headers["host"] = "examplebucket.s3.amazonaws.com";
    sign_s3(request, "/" + s3_encoded(request.key, true), example_settings(), kExampleTime);
    EXPECT_THAT(request.headers["authorization"],
                testing::AllOf(testing::StartsWith("AWS4-HMAC-SHA256 "
                                                   "Credential=AKIAIOSFODNN7EXAMPLE/20130524/"
                                                   "us-east-1/s3/aws4_request,SignedHeaders="),
                               testing::EndsWith(",Signature=" + signature)));
  }
}

// A server on loopback that gives set answers in turn, and checks the signature of what arrives.
class S3 : public testing::Test {
 protected:
  struct Answer {
    int status = 200;
    std::string body = {};
    int64_t takes_ms = 0;
  };

  S3() {
    const auto handler = [this](const auto& request, auto& response) {
      this->answer(request, response);
    };
    server_.Get(".*", handler).Put(".*", httplib::Server::Handler(handler));
    server_.Post(".*", httplib::Server::Handler(handler))
        .Delete(".*", httplib::Server::Handler(handler));
    server_.new_task_queue = [] { return new httplib::ThreadPool(2); };
    server_.set_tcp_nodelay(true);
    settings_.endpoint =
        "http://127.0.0.1:" + std::to_string(server_.bind_to_any_port("127.0.0.1"));
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  ~S3() override { server_.stop(); }

  static std::string error(const std::string& code) {
    return "<Error><Code>" + code + "</Code><Message>It&apos;s so.</Message></Error>";
  }

  static std::string page(const std::string& inside, bool is_truncated) {
    return std::string("<ListBucketResult xmlns=\"x\"><IsTruncated>") +
           (is_truncated ? "true" : "false") + "</IsTruncated>" + inside + "</ListBucketResult>";
  }

  std::unique_ptr<Storage> storage() { return make_s3_storage("s3://pail", settings_, clock_); }
  void will_answer(std::deque<Answer> answers) {
    const std::lock_guard lock(mutex_);
    answers_ = std::move(answers);
    targets_.clear();
  }
  std::vector<std::string> targets() {
    const std::lock_guard lock(mutex_);
    return targets_;
  }
  S3Client::Reply call(const S3Request& request) {
    return S3Client(settings_, "pail", clock_).call(request);
  }

  S3Settings settings_ = example_settings();
  ManualClock clock_{kExampleTime};

 private:
  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::lock_guard lock(mutex_);
    S3Request seen{request.method,
                   "",
                   {request.params.begin(), request.params.end()},
                   {{"host", request.get_header_value("Host")}},
                   request.body};
    for (const char* name : {"range", "x-amz-copy-source"}) {
      if (request.has_header(name)) seen.headers[name] = request.get_header_value(name);
    }
    sign_s3(seen, s3_encoded(request.path, true), settings_, clock_.now());
    EXPECT_EQ(request.get_header_value("Authorization"), seen.headers["authorization"]);
    targets_.push_back(request.target);
    const Answer next = answers_.empty() ? Answer{400, error("Unexpected")} : answers_.front();
    if (!answers_.empty()) answers_.pop_front();
    clock_.advance_ns(next.takes_ms * kNanosPerMilli);
    response.status = next.status;
    response.set_content(next.body, "application/xml");
    const_cast<httplib::Request&>(request)
        .ranges.clear();  // NOLINT: or it would cut an error short.
  }

  std::mutex mutex_;
  std::deque<Answer> answers_;
  std::vector<std::string> targets_;
  httplib::Server server_;
  std::jthread thread_;
};

TEST_F(S3, FollowsAListingFromPageToPage) {
  will_answer({{200, page("<Key>a b/z</Key><Key>a "
                          "b/</Key><NextContinuationToken>1+/=&amp;</NextContinuationToken>",
                          true)},
               {200, page("<NextContinuationToken>2</NextContinuationToken>", true)},
               {200, page("<KeyCount>1</KeyCount><Key>a b/&lt;&amp;lt;&quot;</Key>", false)}});
  EXPECT_THAT(storage()->list("s3://pail/a b"), testing::ElementsAre("<&lt;\"", "z"));
  const std::string rest = "delimiter=%2F&list-type=2&prefix=a%20b%2F";
  EXPECT_THAT(targets(), testing::ElementsAre("/pail?" + rest,
                                              "/pail?continuation-token=1%2B%2F%3D%26&" + rest,
                                              "/pail?continuation-token=2&" + rest));
}

TEST_F(S3, TakesNoPartOfAListingForTheWhole) {
  will_answer({{200, "<html>Welcome</html>"},
               {200, "<ListBucketResult><Key>a/x</Key>"},
               {200, page("<Key>a/x</Key><Key>a/y</Key>", false)}});
  EXPECT_THAT(storage()->list("s3://pail/a"), testing::ElementsAre("x", "y"));

  will_answer({{200, page("<Key>a/x</Key>", true)}});
  EXPECT_THAT([&] { storage()->list("s3://pail/a"); },
              testing::ThrowsMessage<RunError>(HasSubstr("only some")));
}

TEST_F(S3, RemovesTheOriginalOnlyOnceItIsCopied) {
  will_answer({{200, error("InternalError")},
               {200, "  "},
               {200, "<CopyObjectResult></CopyObjectResult>"},
               {204}});
  storage()->rename("s3://pail/a", "s3://pail/b");
  EXPECT_THAT(targets(), testing::ElementsAre("/pail/b", "/pail/b", "/pail/b", "/pail/a"));
}

TEST_F(S3, EndsAnUploadOnlyOnceItsFileIsThere) {
  const std::string bytes(16 << 20, 'x');
  const Answer done{200, "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>"};
  const Answer unknown{404, error("NoSuchUpload")};
  struct Case {
    const char* why;
    std::deque<Answer> answers;
    bool is_stored;
  };
  const Case cases[] = {
      {"it fails after its status", {{200, error("InternalError")}, {200, "  "}, done}, true},
      {"the first answer is lost", {{504}, unknown, {200, bytes}}, true},
      {"it was aborted", {unknown, {404}}, false},
  };
  const std::unique_ptr<Storage> bucket = storage();
  for (const auto& [why, answers, is_stored] : cases) {
    SCOPED_TRACE(why);
    will_answer({{200, "<UploadId>7</UploadId>"}, {200}});
    const std::unique_ptr<WritableFile> file = bucket->create("s3://pail/big");
    file->append(bytes);
    will_answer(answers);
    if (is_stored) {
      EXPECT_NO_THROW(file->sync());
    } else {
      EXPECT_THROW(file->sync(), std::system_error);
    }
    EXPECT_EQ(targets().size(), answers.size());
  }
}

TEST_F(S3, TriesAgainWhileTheServerIsInTrouble) {
  will_answer(
      {{503, error("SlowDown")}, {500}, {409, error("OperationAborted")}, {429}, {200, "ok"}});
  EXPECT_EQ(call({.method = "PUT", .key = "a+b/c d", .body = "bytes"}).body, "ok");
  EXPECT_EQ(targets(), std::vector<std::string>(5, "/pail/a%2Bb/c%20d"));

  will_answer({{408, "", 30'000}, {200, "late"}});
  EXPECT_EQ(call({"GET", "key"}).body, "late");

  will_answer({{503, error("SlowDown"), 6'000}, {503, error("SlowDown"), 6'000}});
  EXPECT_THAT([&] { call({"GET", "key"}); },
              testing::ThrowsMessage<Unavailable>(HasSubstr("SlowDown")));
}

TEST_F(S3, TakesAMissingKeyAndAnyContentAsAnswers) {
  will_answer({{404, error("NoSuchKey")}, {404}, {200, error("InAFile")}});
  EXPECT_EQ(call({"GET", "key"}).status, 404);
  EXPECT_EQ(call({"HEAD", "key"}).status, 404);
  EXPECT_EQ(call({"GET", "key"}).body, error("InAFile"));
}

TEST_F(S3, SaysAtOnceWhyItIsRefused) {
  struct Case {
    S3Request request;
    Answer answer;
    std::string message, hint;
  };
  const Case cases[] = {
      {{"GET", "key"}, {403, error("AccessDenied")}, "AccessDenied It's so.", "AWS_ACCESS_KEY_ID"},
      {{"HEAD", "key"}, {403}, "403", "AWS_ACCESS_KEY_ID"},
      {{"HEAD", "key"}, {400, error("ExpiredToken")}, "ExpiredToken It's so.", "AWS_SESSION_TOKEN"},
      {{"GET", "key"},
       {501, error("NotImplemented")},
       "NotImplemented It's so.",
       "AWS_ENDPOINT_URL"},
      {{"GET", "key"},
       {403, error("RequestTimeTooSkewed")},
       "RequestTimeTooSkewed It's so.",
       "clock"},
      {{"GET", "key"}, {404, error("NoSuchBucket")}, "NoSuchBucket It's so.", "make it first"},
      {{"PUT", "key"}, {404, "not found"}, "404", "AWS_ENDPOINT_URL"},
      {{"GET", ""}, {404, "not found"}, "404", "AWS_ENDPOINT_URL"},
  };
  for (const Case& c : cases) {
    will_answer({c.answer, c.answer});
    try {
      call(c.request);
      ADD_FAILURE() << c.message;
    } catch (const RunError& failure) {
      EXPECT_EQ(failure.message,
                "cannot use the bucket 'pail' at " + settings_.endpoint + ": " + c.message);
      EXPECT_THAT(failure.hint, HasSubstr(c.hint));
    }
    EXPECT_EQ(targets().size(), c.request.method == "HEAD" ? 2 : 1);
  }
}

}  // namespace
}  // namespace weir
