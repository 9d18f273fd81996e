import java.util.ArrayList;
import java.util.Arrays;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;

/** Endless trades, each made once it is due. */
final class TradeRows implements GeneratorSource.Rows {
  private static final StringData[] NAMES = Arrays.stream(TradeLoad.NAMES)
                                                .map(name -> StringData.fromBytes(name.getBytes()))
                                                .toArray(StringData[] ::new);

  private final TradeLoad load;
  private final int columns;
  private final int time;
  private final int ticker;
  private final int price;
  private final int quantity;

  TradeRows(TradeLoad load, ArrayList<String> wanted) {
    this.load = load;
    columns = wanted.size();
    time = wanted.indexOf("time");
    ticker = wanted.indexOf("ticker");
    price = wanted.indexOf("price");
    quantity = wanted.indexOf("quantity");
  }

  @Override
  public int columns() {
    return columns;
  }

  @Override
  public long count() {
    return Long.MAX_VALUE;
  }

  @Override
  public long due() {
    return load.dueBy(System.currentTimeMillis());
  }

  @Override
  public void fill(long trade, GenericRowData row) {
    if (time >= 0)
      row.setField(time, load.timeOf(trade));
    if (ticker >= 0)
      row.setField(ticker, NAMES[(int) (trade % TradeLoad.TICKERS)]);
    if (price >= 0)
      row.setField(price, TradeLoad.PRICE);
    if (quantity >= 0)
      row.setField(quantity, TradeLoad.QUANTITY);
  }
}
