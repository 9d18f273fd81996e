import java.io.Serializable;
import java.util.HashMap;

/** What the benchmark asks for: a line of KEY=VALUE settings, with tabs between them. */
public record Job(HashMap<String, String> settings) implements Serializable {
  static Job parse(String line) {
    HashMap<String, String> settings = new HashMap<>();
    for (String setting : line.split("\t")) {
      String[] parts = setting.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    return new Job(settings);
  }

  boolean has(String key) {
    return settings.containsKey(key);
  }

  String text(String key) {
    if (!has(key))
      throw new IllegalArgumentException("the job lacks " + key);
    return settings.get(key);
  }

  long number(String key) {
    return Long.parseLong(text(key));
  }

  int threads() {
    return Math.toIntExact(number("threads"));
  }
}
