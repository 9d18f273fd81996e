import com.hazelcast.shaded.com.fasterxml.jackson.core.JsonFactory;
import com.hazelcast.shaded.com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;

/** The fields of a trade that the job reads. */
public record Trade(long time, String ticker) {
  private static final JsonFactory JSON = new JsonFactory();

  /** With Jackson's streaming parser, which builds no tree. */
  static Trade parse(byte[] json) throws IOException {
    long time = 0;
    String ticker = null;
    try (JsonParser parser = JSON.createParser(json)) {
      parser.nextToken();
      for (String name; (name = parser.nextFieldName()) != null;) {
        parser.nextToken();
        switch (name) {
          case "time" -> time = parser.getLongValue();
          case "ticker" -> ticker = parser.getText();
          default -> parser.skipChildren();
        }
      }
    }
    return new Trade(time, ticker);
  }
}
