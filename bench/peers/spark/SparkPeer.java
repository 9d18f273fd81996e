import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.window;

import java.util.concurrent.TimeoutException;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.ForeachWriter;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** The trade monitor on Structured Streaming, in local mode. */
public final class SparkPeer {
  public static void main(String[] args) {
    Configurator.setRootLevel(Level.OFF);
    Driver.serve(
        args, "Spark " + org.apache.spark.package$.MODULE$.SPARK_VERSION(), SparkPeer::start);
  }

  private static Driver.Started start(Job job) throws TimeoutException {
    SparkSession spark = SparkSession.builder()
                             .master("local[" + job.threads() + "]")
                             .config("spark.ui.enabled", false)
                             .config("spark.log.level", "OFF")
                             .config("spark.driver.host", "127.0.0.1")
                             .config("spark.driver.bindAddress", "127.0.0.1")
                             .config("spark.local.dir", job.text("folder") + "/spark")
                             .config("spark.sql.warehouse.dir", job.text("folder") + "/spark")
                             .config("spark.sql.shuffle.partitions", job.threads())
                             .config("spark.shuffle.compress", false)
                             .config("spark.sql.streaming.pollingDelay", "1ms")
                             // Its default manager starts a process for each file that it renames.
                             .config("spark.sql.streaming.checkpointFileManagerClass",
                                 "org.apache.spark.sql.execution.streaming.checkpointing."
                                     + "FileSystemBasedCheckpointFileManager")
                             .config("spark.hadoop.fs.file.impl", QuickFileSystem.class.getName())
                             .getOrCreate();
    Dataset<Row> trades = (job.has("kafka") ? fromKafka(spark, job) : fromGenerator(spark, job))
                              .select(expr("timestamp_millis(time) AS ts"), col("ticker"))
                              .withWatermark("ts", millis(TradeLoad.WATERMARK_LAG_MS));
    Dataset<Row> rows = job.has("only")
        ? trades.where(col("ticker").equalTo(job.text("only")))
              .selectExpr("unix_millis(ts)", "ticker", "1L")
        : countPerWindow(trades, job.number("size"), job.number("slide"))
              .selectExpr("unix_millis(window.end)", "ticker", "n");
    StreamingQuery query = rows.writeStream()
                               .option("checkpointLocation", job.text("state"))
                               .foreach(new Printer())
                               .start();
    return new Driver.Started(query::awaitTermination, query::stop);
  }

  /** A hop adds up tumbling slices, since Spark would otherwise copy a trade into each window. */
  private static Dataset<Row> countPerWindow(Dataset<Row> trades, long size, long slide) {
    Dataset<Row> slices =
        trades.groupBy(window(col("ts"), millis(slide)), col("ticker")).agg(count(lit(1)).as("n"));
    if (size == slide)
      return slices;
    return slices.groupBy(window(col("window"), millis(size), millis(slide)), col("ticker"))
        .agg(sum("n").as("n"));
  }

  private static String millis(long count) {
    return count + " milliseconds";
  }

  private static Dataset<Row> fromKafka(SparkSession spark, Job job) {
    return spark.readStream()
        .format("kafka")
        .option("kafka.bootstrap.servers", job.text("kafka"))
        .option("kafka.isolation.level", "read_committed")
        .option("kafka.check.crcs", false)
        .option("kafka.fetch.max.wait.ms", 5)
        .option("kafka.max.poll.records", 10_000)
        .option("kafka.enable.metrics.push", false)
        .option("subscribe", job.text("topic"))
        .option("startingOffsets", "earliest")
        .load()
        .selectExpr("from_json(CAST(value AS STRING), 'time BIGINT, ticker STRING') AS trade")
        .select("trade.*");
  }

  private static Dataset<Row> fromGenerator(SparkSession spark, Job job) {
    return spark.readStream().format(TradeGenerator.class.getName()).options(job.settings()).load();
  }

  private static final class Printer extends ForeachWriter<Row> {
    private final int job = Output.currentJob();
    private transient Output output;

    @Override
    public boolean open(long partition, long epoch) {
      output = new Output(job);
      return true;
    }

    @Override
    public void process(Row row) {
      output.add(row.getLong(0), row.getString(1), row.getLong(2));
    }

    @Override
    public void close(Throwable error) {
      output.flush();
    }
  }
}
