import java.nio.charset.StandardCharsets;

/** Gathers the trade monitor's rows, and writes whole lines to standard output. */
final class Output {
  private static int currentJob;

  private final StringBuilder lines = new StringBuilder();
  private final int job;

  Output() {
    this(currentJob());
  }

  Output(int job) {
    this.job = job;
  }

  static synchronized int currentJob() {
    return currentJob;
  }

  /** A cancelled job's tasks may go on for a while. From now on their rows are dropped. */
  static synchronized void endJob() {
    ++currentJob;
  }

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
    synchronized (Output.class) {
      if (job == currentJob)
        write(lines.toString());
    }
    lines.setLength(0);
  }

  private static synchronized void write(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    System.out.write(bytes, 0, bytes.length);
    System.out.flush();
  }
}
