import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.DataType;

/** Trades or Nexmark's events. As in Weir, only the columns that a query reads are made. */
public final class GeneratorTable implements ScanTableSource, SupportsProjectionPushDown {
  public static final class Factory implements Connector, DynamicTableSourceFactory {
    @Override
    public String factoryIdentifier() {
      return "generator";
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
      return new GeneratorTable(
          Connector.optionsOf(context), DataType.getFieldNames(context.getPhysicalRowDataType()));
    }
  }

  private final Job options;
  private List<String> columns;

  private GeneratorTable(Job options, List<String> columns) {
    this.options = options;
    this.columns = columns;
  }

  @Override
  public boolean supportsNestedProjection() {
    return false;
  }

  @Override
  public void applyProjection(int[][] fields, DataType type) {
    columns = DataType.getFieldNames(type);
  }

  @Override
  public ChangelogMode getChangelogMode() {
    return ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    ArrayList<String> wanted = new ArrayList<>(columns);
    return SourceProvider.of(new GeneratorSource(options.text("kind").equals("trade")
            ? new TradeRows(TradeLoad.of(options), wanted)
            : new NexmarkRows(options, wanted)));
  }

  @Override
  public DynamicTableSource copy() {
    return new GeneratorTable(options, columns);
  }

  @Override
  public String asSummaryString() {
    return "generator";
  }
}
