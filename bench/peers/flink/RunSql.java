import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/** Runs the statements of a script, each of which ends with a semicolon at the end of a line. */
public final class RunSql {
    public static void main(String[] args) throws Exception {
        Configuration settings = new Configuration();
        for (String key :
                new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"}) {
            settings.setString(key, "127.0.0.1");
        }
        settings.setString("parallelism.default", "1");
        settings.setString("table.local-time-zone", "UTC");
        // It is safe for SQL, and spares a copy between chained operators.
        settings.setString("pipeline.object-reuse", "true");
        TableEnvironment tables = TableEnvironment.create(settings);
        for (String statement : Files.readString(Path.of(args[0])).split("(?m);\\s*$")) {
            if (!statement.isBlank()) tables.executeSql(statement).await();
        }
    }
}
