import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;

/** Writes the trade monitor's rows: a window's end, a ticker and a count. */
public final class MonitorTable implements DynamicTableSink {
  public static final class Factory implements Connector, DynamicTableSinkFactory {
    @Override
    public String factoryIdentifier() {
      return "monitor";
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
      return new MonitorTable();
    }
  }

  @Override
  public ChangelogMode getChangelogMode(ChangelogMode requested) {
    return ChangelogMode.insertOnly();
  }

  @Override
  public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
    return SinkV2Provider.of(writerContext -> new Writer());
  }

  @Override
  public DynamicTableSink copy() {
    return new MonitorTable();
  }

  @Override
  public String asSummaryString() {
    return "monitor";
  }

  private static final class Writer implements SinkWriter<RowData> {
    private final Output output = new Output();

    @Override
    public void write(RowData row, SinkWriter.Context context) {
      long windowEnd = row.getTimestamp(0, 3).getMillisecond();
      output.add(windowEnd, row.getString(1).toString(), row.getLong(2));
    }

    @Override
    public void writeWatermark(Watermark watermark) {
      output.flush();
    }

    @Override
    public void flush(boolean isLast) {
      output.flush();
    }

    @Override
    public void close() {}
  }
}
