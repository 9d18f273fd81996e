import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import org.apache.flink.table.functions.ScalarFunction;

/** An ad's campaign from a map in memory, like the original Yahoo benchmark's cache. */
public final class Ads extends ScalarFunction {
  private final HashMap<String, String> campaigns = new HashMap<>();

  Ads(String path) throws IOException {
    for (String line : Files.readAllLines(Path.of(path))) {
      String[] fields = line.split(",");
      campaigns.put(fields[0], fields[1]);
    }
  }

  public String eval(String ad) {
    return campaigns.get(ad);
  }
}
