import java.util.Arrays;
import org.apache.flink.table.data.StringData;

/** The text of Nexmark's events. It is made once, as bytes, so that an event copies none. */
final class NexmarkText {
  static final int PLAIN_CHANNELS = 10_000;
  static final StringData[] CITIES = list("Tucson,Mesa,Fresno,San Diego,Boise,"
      + "Eugene,Salem,Tacoma,Yakima,Casper");
  static final StringData[] STATES = list("AZ,CA,ID,OR,WA,WY");
  static final StringData[] CHANNELS = new StringData[PLAIN_CHANNELS + 4];
  static final StringData[] URLS = new StringData[CHANNELS.length];

  private static final StringData[] FIRST_NAMES =
      list("Ada,Boris,Chen,Dara,Emil,Farah,Gus,Hana,Ivan,June,Kofi");
  private static final StringData[] LAST_NAMES =
      list("Abbott,Baker,Castro,Dietrich,Endo,Fontaine,Gupta,Holm,Ibarra");
  private static final StringData[] NAMES = new StringData[FIRST_NAMES.length * LAST_NAMES.length];
  private static final byte[] LETTERS = new byte[5000];

  static {
    for (int i = 0; i < LETTERS.length; i++) {
      LETTERS[i] = (byte) ('a' + Long.remainderUnsigned(Draws.mix(i), 26));
    }
    int lasts = LAST_NAMES.length;
    Arrays.setAll(NAMES, i -> text(FIRST_NAMES[i / lasts] + " " + LAST_NAMES[i % lasts]));
    StringData[] hot = list("Google,Facebook,Baidu,Apple");
    for (int i = 0; i < CHANNELS.length; i++) {
      Draws draws = Draws.of(0, i);
      boolean isHot = i >= PLAIN_CHANNELS;
      CHANNELS[i] = isHot ? hot[i - PLAIN_CHANNELS] : text("channel-" + i);
      URLS[i] = text(String.format("https://example.com/%s/%s/%s/item.htm?query=1%s",
          letters(draws, 0, 3, 5), letters(draws, 2, 3, 5), letters(draws, 4, 3, 5),
          !isHot && draws.below(6, 10) > 0 ? "&channel_id=" + i : ""));
    }
  }

  static StringData name(Draws draws) {
    int first = draws.below(0, FIRST_NAMES.length);
    return NAMES[first * LAST_NAMES.length + draws.below(1, LAST_NAMES.length)];
  }

  static StringData letters(Draws draws, int draw, int shortest, int longest) {
    int length = shortest + draws.below(draw, longest - shortest + 1);
    return StringData.fromBytes(LETTERS, draws.below(draw + 1, 4096), length);
  }

  private static StringData text(String text) {
    return StringData.fromBytes(text.getBytes());
  }

  private static StringData[] list(String texts) {
    return Arrays.stream(texts.split(",")).map(NexmarkText::text).toArray(StringData[] ::new);
  }
}
