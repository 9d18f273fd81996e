#include "base/secrets.h"

#include <gmock/gmock.h>

#include "base/options.h"
#include "base/text.h"

namespace weir {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Secrets, AreHiddenHoweverTheyAreWritten) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"('password' = 'a b', 'url' = 'u')", "('password' = '***', 'url' = 'u')"},
      {"'PASSWORD'='it''s', 'a'='b'", "'PASSWORD'='***', 'a'='b'"},
      {"'password' = 'it's', 'a' = 'b'", "'password' = '***', 'a' = 'b'"},
      {"'password' = 'a',b' -- c\n)", "'password' = '***' -- c\n)"},
      {"'password' = 'never closed);", "'password' = '***"},
      {"'password' =\n /* x */ 'a')", "'password' =\n /* x */ '***')"},
      {"'password' 'a')", "'password' '***')"},
      {"'password = 'a')", "'password = '***')"},
      {"password = 'a')", "password = '***')"},
      {"'password' = bare,\n)", "'password' = ***\n)"},
      {R"("password" = "a", x)", R"("password" = "***", x)"},
      {"‘password’ = ‘a’,\n)", "‘password’ = ***\n)"},
      {"'pasword' = 'a')", "'pasword' = '***')"},
      {"'properties.sasl.jaas.config' = 'M required\n password=\"a\";')",
       "'properties.sasl.jaas.config' = '***')"},
      {R"('sasl.config' = 'M password="a\"b" x=1;')", R"('sasl.config' = 'M password="***" x=1;')"},
      {"'basic-auth.user-info' = 'me:a'", "'basic-auth.user-info' = '***'"},
      {"'bearer-auth.token' = 'a'", "'bearer-auth.token' = '***'"},
      {"'properties.ssl.key.pem' = 'a\nb'", "'properties.ssl.key.pem' = '***'"},
      {"'https://me:a@host:1/x'", "'https://***@host:1/x'"},
      {"'https://me:a/b@c d@host/x'", "'https://***@host/x'"},
      {"'http://key@a,http://me:b@c'", "'http://***@c'"},
      {"'jdbc:postgresql://h:1/d?user=a@b&password=it''s&ssl=true'",
       "'jdbc:postgresql://h:1/d?user=a@b&password=***&ssl=true'"},
      {"//h/d?sslpassword=a", "//h/d?sslpassword=***"},
  };
  for (const auto& [text, shown] : cases) EXPECT_EQ(hide_secrets(text), shown);
}

TEST(Secrets, LeaveOtherTextAlone) {
  for (const std::string_view text :
       {"'password' = '${PASSWORD}')", "'http://${USER}:${PASSWORD}@host'", "'password' = '')",
        "cannot read 'secrets.csv': no such file", "cannot write 'out/passwords': it is full",
        "SELECT password, 'token' AS t FROM users WHERE token = other",
        "'key.format' = 'json', 'basic-auth.credentials-source' = 'USER_INFO'",
        "'sasl.oauthbearer.token.endpoint.url' = 'http://h/t'", "'file:///home/a@b'",
        "http://host:80 told me@example.com", "the option 'password' is missing"}) {
    EXPECT_EQ(hide_secrets(text), text);
  }
}

Span span_of(const std::string& text, std::string_view part) {
  const auto begin = static_cast<uint32_t>(text.find(part));
  return {std::make_shared<Script>(Script{"a.sql", text}), begin,
          static_cast<uint32_t>(begin + part.size())};
}

TEST(Secrets, TheCaretStaysUnderItsWordInALineWithOne) {
  EXPECT_EQ(render(SqlError(span_of("WITH ('password' = 'hunter2', 'x' = '1')", "'x'"), "no")),
            "error: no\n  a.sql:1:31\n  WITH ('password' = '***', 'x' = '1')\n"
            "                            ^^^\n");
}

TEST(Secrets, AMessageAboutAPartOfOneDoesNotRepeatIt) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"('password' 'hunter''2')", "'hunter''2'"}, {"('password' = 'a'hunter2')", "hunter2"}};
  for (const auto& [text, token] : cases) {
    const std::string message = "found " + quote(token) + " or " + quote("hunter'2");
    const std::string shown = render(SqlError(span_of(text, token), message));
    EXPECT_THAT(shown, Not(HasSubstr(token))) << text;
    EXPECT_THAT(shown, Not(HasSubstr(token[0] == '\'' ? "hunter" : "hunter2"))) << text;
  }
}

TEST(Secrets, AreNotInWhatOptionsSayOfAWrongValue) {
  const std::string long_url = "http://me:hunter2" + std::string(200, 'x') + "@host";
  OptionReader options({{"password", "hunter2"}, {"url", long_url}}, {});
  for (const char* key : {"password", "url"}) {
    EXPECT_THAT([&] { options.boolean(key); },
                testing::ThrowsMessage<SqlError>(Not(HasSubstr("hunter"))));
  }
}

}  // namespace
}  // namespace weir
