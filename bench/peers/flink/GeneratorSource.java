import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

/** Each reader makes every n-th row, many at a call and into one object. */
final class GeneratorSource
    implements Source<RowData, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
  interface Rows extends Serializable {
    int columns();

    long count();

    /** How many rows may be made by now. */
    long due();

    void fill(long number, GenericRowData row);
  }

  /** Lends its splits, which hold each reader's position in a checkpoint. */
  private final NumberSequenceSource positions = new NumberSequenceSource(0, Long.MAX_VALUE - 1);
  private final Rows rows;

  GeneratorSource(Rows rows) {
    this.rows = rows;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<RowData, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new Reader(rows, context.getIndexOfSubtask(), context.currentParallelism());
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context) {
    return positions.createEnumerator(context);
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context, Collection<NumberSequenceSplit> saved) {
    return positions.restoreEnumerator(context, saved);
  }

  @Override
  public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
    return positions.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Collection<NumberSequenceSplit>>
  getEnumeratorCheckpointSerializer() {
    return positions.getEnumeratorCheckpointSerializer();
  }

  private static final class Reader implements SourceReader<RowData, NumberSequenceSplit> {
    private static final int ROWS_PER_CALL = 256;

    private final Rows rows;
    private final GenericRowData row;
    private final int stride;
    private long next;

    Reader(Rows rows, int first, int stride) {
      this.rows = rows;
      this.stride = stride;
      row = new GenericRowData(rows.columns());
      next = first;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) {
      long due = rows.due();
      for (long end = Math.min(due, next + ROWS_PER_CALL * stride); next < end; next += stride) {
        rows.fill(next, row);
        output.collect(row);
      }
      if (next >= rows.count())
        return InputStatus.END_OF_INPUT;
      return next < due ? InputStatus.MORE_AVAILABLE : InputStatus.NOTHING_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return CompletableFuture.runAsync(
          () -> {}, CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, Runnable::run));
    }

    @Override
    public List<NumberSequenceSplit> snapshotState(long checkpoint) {
      return List.of(new NumberSequenceSplit("reader " + next % stride, next, Long.MAX_VALUE - 1));
    }

    @Override
    public void addSplits(List<NumberSequenceSplit> restored) {
      next = restored.get(0).from();
    }

    @Override
    public void start() {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }
}
