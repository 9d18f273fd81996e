import java.util.ArrayList;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

/** The events of one kind that Weir's nexmark connector makes, draw for draw. */
final class NexmarkRows implements GeneratorSource.Rows {
  private enum Field {
    PERSON_ID,
    PERSON_NAME,
    PERSON_EMAIL,
    PERSON_CITY,
    PERSON_STATE,
    PERSON_TS,
    AUCTION_ID,
    AUCTION_ITEM,
    AUCTION_INITIAL_BID,
    AUCTION_RESERVE,
    AUCTION_CATEGORY,
    AUCTION_EXPIRES,
    AUCTION_SELLER,
    AUCTION_TS,
    BID_AUCTION,
    BID_BIDDER,
    BID_PRICE,
    BID_CHANNEL,
    BID_URL,
    BID_EXTRA,
    BID_TS
  }

  private static final long FIRST_ID = 1000;
  private static final int ROUND = 50;
  private static final double[] PRICE_STEPS =
      IntStream.range(0, 1024).mapToDouble(i -> 100 * Math.pow(10, 6.0 * i / 1024)).toArray();

  private final Field[] fields;
  private final long startMs;
  private final Divisor rate;
  private final int firstInRound;
  private final Divisor perRound;
  private final long count;

  NexmarkRows(Job options, ArrayList<String> wanted) {
    String kind = options.text("kind");
    fields = wanted.stream()
                 .map(column -> Field.valueOf((kind + "_" + column).toUpperCase()))
                 .toArray(Field[] ::new);
    startMs = options.number("start-time");
    rate = Divisor.of(options.number("events-per-second"));
    firstInRound = kind.equals("person") ? 0 : kind.equals("auction") ? 1 : 4;
    int inRound = kind.equals("person") ? 1 : kind.equals("auction") ? 3 : 46;
    perRound = Divisor.of(inRound);
    long events = options.number("number-of-events");
    count =
        events / ROUND * inRound + Math.min(Math.max(events % ROUND - firstInRound, 0), inRound);
  }

  @Override
  public int columns() {
    return fields.length;
  }

  @Override
  public long count() {
    return count;
  }

  @Override
  public long due() {
    return count;
  }

  @Override
  public void fill(long number, GenericRowData row) {
    long event = number + perRound.into(number) * (ROUND - perRound.value()) + firstInRound;
    Draws draws = Draws.of(1, event);
    for (int i = 0; i < fields.length; i++) row.setField(i, value(fields[i], event, draws));
  }

  private Object value(Field field, long event, Draws draws) {
    long round = event / ROUND;
    return switch (field) {
      case PERSON_TS, AUCTION_TS, BID_TS -> TimestampData.fromEpochMillis(timeOf(event));
      case PERSON_ID -> FIRST_ID + round;
      case PERSON_NAME -> NexmarkText.name(draws);
      case PERSON_EMAIL ->
        StringData.fromString(NexmarkText.letters(draws, 2, 3, 7) + "@"
            + NexmarkText.letters(draws, 4, 3, 5) + ".com");
      case PERSON_CITY -> NexmarkText.CITIES[draws.below(10, NexmarkText.CITIES.length)];
      case PERSON_STATE -> NexmarkText.STATES[draws.below(11, NexmarkText.STATES.length)];
      case AUCTION_ID -> FIRST_ID + 3 * round + event % ROUND - 1;
      case AUCTION_ITEM -> NexmarkText.letters(draws, 0, 3, 19);
      case AUCTION_INITIAL_BID, BID_PRICE -> price(draws, 4);
      case AUCTION_RESERVE -> price(draws, 4) + price(draws, 5);
      case AUCTION_CATEGORY -> 10L + draws.below(6, 5);
      case AUCTION_EXPIRES ->
        TimestampData.fromEpochMillis(
            timeOf(event) + 1 + draws.below(7, (int) Math.max(2 * (timeOf(1666) - startMs), 1)));
      case AUCTION_SELLER -> somePerson(round, 0, draws, 8);
      case BID_AUCTION -> someAuction(round, draws);
      case BID_BIDDER -> somePerson(round, 1, draws, 2);
      case BID_CHANNEL -> NexmarkText.CHANNELS[channel(draws)];
      case BID_URL -> NexmarkText.URLS[channel(draws)];
      case BID_EXTRA -> NexmarkText.letters(draws, 7, 55, 81);
    };
  }

  private long timeOf(long event) {
    return startMs + rate.into(event * 1000);
  }

  /** A table and a short series round as pow does, except very near a half. */
  private static long price(Draws draws, int draw) {
    double steps = draws.uniform(draw) * PRICE_STEPS.length;
    double x = (steps - (int) steps) * (6 * 2.302585092994046 / 1024);
    double rise = 1 + x + x * x * (1.0 / 2 + x * (1.0 / 6) + x * x * (1.0 / 24 + x * (1.0 / 120)));
    double close = PRICE_STEPS[(int) steps] * rise;
    long rounded = (long) (close + 0.4999);
    if (rounded == (long) (close + 0.5001))
      return rounded;
    return Math.round(100 * Math.pow(10, 6 * draws.uniform(draw)));
  }

  // A constant bound takes no division.
  private static long somePerson(long round, int hotPlace, Draws draws, int draw) {
    if (draws.below(draw, 4) > 0)
      return FIRST_ID + round / 100 * 100 + hotPlace;
    if (round < 999)
      return FIRST_ID + draws.below(draw + 1, (int) round + 11);
    return FIRST_ID + round - 999 + draws.below(draw + 1, 1010);
  }

  private static long someAuction(long round, Draws draws) {
    long newest = 3 * round + 2;
    if (draws.below(0, 2) > 0)
      return FIRST_ID + newest / 100 * 100;
    if (newest < 100)
      return FIRST_ID + draws.below(1, (int) newest + 11);
    return FIRST_ID + newest - 100 + draws.below(1, 111);
  }

  private static int channel(Draws draws) {
    return draws.below(5, 2) > 0 ? NexmarkText.PLAIN_CHANNELS + draws.below(6, 4)
                                 : draws.below(6, NexmarkText.PLAIN_CHANNELS);
  }
}
