import java.util.HashMap;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.factories.DynamicTableFactory;

/** A connector whose options only the benchmark writes, so that they need no checking. */
interface Connector extends DynamicTableFactory {
  static Job optionsOf(Context context) {
    return new Job(new HashMap<>(context.getCatalogTable().getOptions()));
  }

  @Override
  default Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  default Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }
}
