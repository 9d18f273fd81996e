import java.util.ArrayList;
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

  private final Field[] fields;
  private final long startMs;
  private final long rate;
  private final int firstInRound;
  private final int perRound;
  private final long count;

  NexmarkRows(Job options, ArrayList<String> wanted) {
    String kind = options.text("kind");
    fields = wanted.stream()
                 .map(column -> Field.valueOf((kind + "_" + column).toUpperCase()))
                 .toArray(Field[] ::new);
    startMs = options.number("start-time");
    rate = options.number("events-per-second");
    firstInRound = kind.equals("person") ? 0 : kind.equals("auction") ? 1 : 4;
    perRound = kind.equals("person") ? 1 : kind.equals("auction") ? 3 : 46;
    long events = options.number("number-of-events");
    count =
        events / ROUND * perRound + Math.min(Math.max(events % ROUND - firstInRound, 0), perRound);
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
    long event = number / perRound * ROUND + firstInRound + number % perRound;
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
    return startMs + event * 1000 / rate;
  }

  /** exp is much cheaper than pow, and rounds alike except very near a half. */
  private static long price(Draws draws, int draw) {
    double digits = 6 * draws.uniform(draw);
    double close = 100 * Math.exp(digits * 2.302585092994046);
    boolean isNearHalf = Math.abs(close - (long) close - 0.5) < 1e-4;
    return Math.round(isNearHalf ? 100 * Math.pow(10, digits) : close);
  }

  private static long somePerson(long round, int hotPlace, Draws draws, int draw) {
    if (draws.below(draw, 4) > 0)
      return FIRST_ID + round / 100 * 100 + hotPlace;
    int active = (int) Math.min(round + 1, 1000);
    return FIRST_ID + round + 1 - active + draws.below(draw + 1, active + 10);
  }

  private static long someAuction(long round, Draws draws) {
    long newest = 3 * round + 2;
    if (draws.below(0, 2) > 0)
      return FIRST_ID + newest / 100 * 100;
    int older = (int) Math.min(newest, 100);
    return FIRST_ID + newest - older + draws.below(1, older + 11);
  }

  private static int channel(Draws draws) {
    return draws.below(5, 2) > 0 ? NexmarkText.PLAIN_CHANNELS + draws.below(6, 4)
                                 : draws.below(6, NexmarkText.PLAIN_CHANNELS);
  }
}
