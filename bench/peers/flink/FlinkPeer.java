import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/** Runs SQL scripts, each on a cluster of its own in this JVM. */
public final class FlinkPeer {
  public static void main(String[] args) {
    Driver.serve(args, "Flink " + EnvironmentInformation.getVersion(), FlinkPeer::start);
  }

  private static Configuration settings(Job job) {
    Configuration settings = new Configuration();
    for (String key :
        new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"}) {
      settings.setString(key, "127.0.0.1");
    }
    settings.setString("io.tmp.dirs", job.text("folder"));
    settings.setString("parallelism.default", job.text("threads"));
    settings.setString("table.local-time-zone", "UTC");
    settings.setString("state.backend.type", "hashmap");
    settings.setString("restart-strategy.type", "none");
    // It is safe for SQL, and spares a copy between chained operators.
    settings.setString("pipeline.object-reuse", "true");
    if (job.has("checkpoint")) {
      settings.setString("execution.checkpointing.interval", job.text("checkpoint") + " ms");
      settings.setString("execution.checkpointing.mode", "EXACTLY_ONCE");
      settings.setString("execution.checkpointing.dir", "file://" + job.text("state"));
    }
    if (job.has("prompt")) {
      // By default a result waits up to 200 ms for a watermark, and 100 ms in each exchange.
      settings.setString("pipeline.auto-watermark-interval", "5 ms");
      settings.setString("execution.buffer-timeout.interval", "5 ms");
    }
    if (job.has("mini-batch")) {
      settings.setString("table.exec.mini-batch.enabled", "true");
      settings.setString("table.exec.mini-batch.allow-latency", "2 s");
      settings.setString("table.exec.mini-batch.size", "50000");
    }
    return settings;
  }

  /** Each statement ends with a semicolon at the end of a line, and the last is an INSERT. */
  private static Driver.Started start(Job job) throws Exception {
    TableEnvironment tables = TableEnvironment.create(settings(job));
    if (job.has("ads"))
      tables.createTemporaryFunction("campaign_of", new Ads(job.text("ads")));
    TableResult result = null;
    for (String statement : Files.readString(Path.of(job.text("script"))).split("(?m);\\s*$")) {
      if (!statement.isBlank())
        result = tables.executeSql(statement);
    }
    JobClient client = result.getJobClient().orElseThrow();
    return new Driver.Started(result::await, () -> client.cancel().get());
  }
}
