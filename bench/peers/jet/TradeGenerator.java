import com.hazelcast.jet.Traverser;
import com.hazelcast.jet.Traversers;
import com.hazelcast.jet.core.AbstractProcessor;
import com.hazelcast.jet.core.BroadcastKey;
import com.hazelcast.jet.core.EventTimeMapper;
import com.hazelcast.jet.core.EventTimePolicy;

/** A cooperative source. Each instance makes every n-th trade, once that is due. */
final class TradeGenerator extends AbstractProcessor {
  private final TradeLoad load;
  private final EventTimeMapper<Trade> watermarks;
  private Traverser<Object> waiting = Traversers.empty();
  private long next;
  private int stride;

  TradeGenerator(TradeLoad load, EventTimePolicy<? super Trade> policy) {
    this.load = load;
    watermarks = new EventTimeMapper<>(policy);
    watermarks.addPartitions(1);
  }

  @Override
  protected void init(Context context) {
    next = context.globalProcessorIndex();
    stride = context.totalParallelism();
  }

  @Override
  public boolean complete() {
    long due = load.dueBy(System.currentTimeMillis());
    long now = System.nanoTime();
    for (; emitFromTraverser(waiting) && next < due; next += stride) {
      Trade trade = new Trade(load.timeOf(next), TradeLoad.NAMES[(int) (next % TradeLoad.TICKERS)]);
      waiting = watermarks.flatMapEvent(now, trade, 0, trade.time());
    }
    return false;
  }

  @Override
  public boolean saveToSnapshot() {
    return emitFromTraverser(waiting)
        && tryEmitToSnapshot(BroadcastKey.broadcastKey(next % stride), next);
  }

  @Override
  protected void restoreFromSnapshot(Object key, Object value) {
    if ((long) value % stride == next % stride)
      next = (long) value;
  }
}
