import java.io.Serializable;
import java.util.stream.IntStream;

/** Trade i has ticker T-(i mod 10,000), and is due i / rate seconds after the start. */
public record TradeLoad(long startMs, Divisor rate) implements Serializable {
  static final int TICKERS = 10_000;
  static final int PRICE = 10_000;
  static final int QUANTITY = 100;
  static final long WATERMARK_LAG_MS = 1_000;
  static final String[] NAMES =
      IntStream.range(0, TICKERS).mapToObj(i -> "T-" + i).toArray(String[] ::new);

  static TradeLoad of(Job job) {
    return new TradeLoad(job.number("start"), Divisor.of(job.number("rate")));
  }

  long timeOf(long trade) {
    return startMs + rate.into(trade * 1000);
  }

  /** How many trades have a time of at most this. */
  long dueBy(long timeMs) {
    return timeMs < startMs ? 0 : ((timeMs - startMs + 1) * rate.value() + 999) / 1000;
  }
}
