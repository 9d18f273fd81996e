import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecificInternalRow;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.unsafe.types.UTF8String;

/** Gives each batch the trades that are due. Spark's own rate source waits for whole seconds. */
public final class TradeGenerator implements TableProvider {
  private static final StructType SCHEMA = StructType.fromDDL("time BIGINT, ticker STRING");
  private static final UTF8String[] NAMES =
      Arrays.stream(TradeLoad.NAMES).map(UTF8String::fromString).toArray(UTF8String[] ::new);

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return SCHEMA;
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    Job job = new Job(new HashMap<>(options));
    return new Trades(TradeLoad.of(job), job.threads());
  }

  private record Trades(TradeLoad load, int readers)
      implements SupportsRead, Scan, MicroBatchStream {
    @Override
    public String name() {
      return "trades";
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
      return SCHEMA;
    }

    @Override
    public StructType readSchema() {
      return SCHEMA;
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.MICRO_BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return () -> this;
    }

    @Override
    public MicroBatchStream toMicroBatchStream(String checkpointLocation) {
      return this;
    }

    @Override
    public Offset initialOffset() {
      return new Position(0);
    }

    @Override
    public Offset latestOffset() {
      return new Position(load.dueBy(System.currentTimeMillis()));
    }

    @Override
    public Offset deserializeOffset(String json) {
      return new Position(Long.parseLong(json));
    }

    @Override
    public InputPartition[] planInputPartitions(Offset start, Offset end) {
      InputPartition[] shares = new InputPartition[readers];
      long first = ((Position) start).trades;
      Arrays.setAll(shares, i -> new Share(load, first + i, ((Position) end).trades, readers));
      return shares;
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      return share -> new Reader((Share) share);
    }

    @Override
    public void commit(Offset end) {}

    @Override
    public void stop() {}
  }

  private static final class Position extends Offset {
    final long trades;

    Position(long trades) {
      this.trades = trades;
    }

    @Override
    public String json() {
      return Long.toString(trades);
    }
  }

  private record Share(TradeLoad load, long first, long end, int stride) implements InputPartition {
  }

  private static final class Reader implements PartitionReader<InternalRow> {
    private final Share share;
    private final InternalRow row = new SpecificInternalRow(SCHEMA);
    private long trade;

    Reader(Share share) {
      this.share = share;
      trade = share.first() - share.stride();
    }

    @Override
    public boolean next() {
      trade += share.stride();
      return trade < share.end();
    }

    @Override
    public InternalRow get() {
      row.setLong(0, share.load().timeOf(trade));
      row.update(1, NAMES[(int) (trade % TradeLoad.TICKERS)]);
      return row;
    }

    @Override
    public void close() {}
  }
}
