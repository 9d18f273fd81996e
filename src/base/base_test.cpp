#include <cstdlib>

#include <gtest/gtest.h>

#include "base/divisor.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/options.h"
#include "base/text.h"
#include "base/time_zone.h"

namespace weir {
namespace {

TEST(Divisor, GivesWhatDividingDoes) {
  Random random(1);
  std::vector<int64_t> numbers = {INT64_MIN, INT64_MIN + 1, INT64_MAX, -2, -1, 0, 1, 2, 3, 7, 1000};
  for (int shift = 1; shift < 63; ++shift) {
    const int64_t power = int64_t{1} << shift;
    numbers.insert(numbers.end(),
                   {power - 1, power, -power - 1, static_cast<int64_t>(random.next()) >> shift});
  }
  for (const int64_t b : numbers) {
    for (const int64_t a : numbers) {
      if (b == 0 || (a == INT64_MIN && b == -1)) continue;
      ASSERT_EQ(a / SignedDivisor(b), a / b) << a << " / " << b;
      if (b < 0) continue;
      ASSERT_EQ(static_cast<uint64_t>(a) / Divisor(b), static_cast<uint64_t>(a) / b)
          << a << " / " << b;
    }
  }
}

TEST(Errors, PointAtTheirSpanInCharacters) {
  const auto script =
      std::make_shared<Script>(Script{"a.sql", "-- x\r\nSELECT 'é',\tprise\r\nFROM b"});
  EXPECT_EQ(render(SqlError({script, 19, 24}, "no column 'prise'", "did you mean 'price'?")),
            "error: no column 'prise'\n"
            "  a.sql:2:13\n"
            "  SELECT 'é', prise\n"
            "              ^^^^^\n"
            "  hint: did you mean 'price'?\n");
}

TEST(Errors, DataCannotDriveTheTerminal) {
  EXPECT_EQ(render(RunError("bad '\x1B[2J\n\xFF'", "", "in.csv:3")),
            "error: bad '\\x1B[2J\\n\\xFF'\n  in.csv:3\n");
}

TEST(Suggestions, OfferOnlyNearNames) {
  const std::vector<std::string> names = {"price", "quantity", "id"};
  EXPECT_EQ(did_you_mean("pirce", names), "did you mean 'price'?");
  EXPECT_EQ(did_you_mean("ID", names), "did you mean 'id'?");
  EXPECT_EQ(did_you_mean("volume", names), "");
}

TEST(Options, ReadDurationsAsFlinkSpellsThem) {
  const auto read = [](const char* text) {
    return OptionReader({{"d", text}}, {}).duration_ms("d");
  };
  EXPECT_EQ(read("250"), 250);
  EXPECT_EQ(read("1s"), 1000);
  EXPECT_EQ(read(" 2 Min "), 120'000);
  for (const char* wrong : {"", "1.5 s", "-1 s", "1 fortnight", "1 s sec", "99999999999999 d"}) {
    EXPECT_THROW(read(wrong), SqlError) << wrong;
  }
}

TEST(Options, NeverShowAValueFromTheEnvironment) {
  setenv("WEIR_TEST_SECRET", "hunter2", 1);
  OptionReader options({{"n", "${WEIR_TEST_SECRET}!"}}, {});
  EXPECT_EQ(options.text("n"), "hunter2!");
  try {
    options.integer("n", 0, 1);
    FAIL() << "text was read as a number";
  } catch (const SqlError& error) {
    EXPECT_EQ(error.message, "'${WEIR_TEST_SECRET}!' is no valid value for 'n'");
  }
}

TEST(TimeZones, SettledTimeStandsStillThroughTheFirstOfARepeatedHour) {
  const TimeZone berlin = *TimeZone::find("Europe/Berlin");
  const Timestamp day = days_from_civil({2024, 10, 27}) * kMillisPerDay;
  const auto at = [&](int64_t minutes) { return day + minutes * kMillisPerMinute; };
  EXPECT_EQ(berlin.settled_local(at(-30)), at(90));
  EXPECT_EQ(berlin.settled_local(at(30)), at(120) - 1);
  EXPECT_EQ(berlin.settled_local(at(90)), at(150));
}

TEST(TimeZones, AreFoundByRegionOrOffsetOnly) {
  EXPECT_EQ(TimeZone::find("GMT-05:30")->to_local(0), -330 * kMillisPerMinute);
  for (const char* wrong : {"", "localtime", "/etc/localtime", "Mars/Olympus", "+25:00"}) {
    EXPECT_FALSE(TimeZone::find(wrong)) << wrong;
  }
}

TEST(Random, GivesThePublishedDraws) {
  EXPECT_EQ(Random(mix(1) + 0).next(), 0xb18a02f46d8d86c3);
  Random second_event(mix(1) + 1);
  second_event.next();
  second_event.next();
  EXPECT_EQ(second_event.next(), 0x952f980476b17683);
}

}  // namespace
}  // namespace weir
