import java.nio.charset.StandardCharsets;

/** Gathers the trade monitor's rows, and writes whole lines to standard output. */
final class Output {
  private final StringBuilder lines = new StringBuilder();

  static void say(String line) {
    write(line + "\n");
  }

  void add(long windowEnd, String ticker, long count) {
    long now = System.currentTimeMillis();
    lines.append(windowEnd).append(',').append(ticker).append(',').append(count).append(',');
    lines.append(now).append(',').append(now - windowEnd).append('\n');
    if (lines.length() >= 1 << 16)
      flush();
  }

  void flush() {
    if (lines.isEmpty())
      return;
    write(lines.toString());
    lines.setLength(0);
  }

  private static synchronized void write(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    System.out.write(bytes, 0, bytes.length);
    System.out.flush();
  }
}
