import com.hazelcast.config.Config;
import com.hazelcast.config.NetworkConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.BuildInfoProvider;
import com.hazelcast.jet.aggregate.AggregateOperations;
import com.hazelcast.jet.config.JobConfig;
import com.hazelcast.jet.config.ProcessingGuarantee;
import com.hazelcast.jet.core.ProcessorMetaSupplier;
import com.hazelcast.jet.datamodel.KeyedWindowResult;
import com.hazelcast.jet.kafka.KafkaSources;
import com.hazelcast.jet.pipeline.Pipeline;
import com.hazelcast.jet.pipeline.SinkBuilder;
import com.hazelcast.jet.pipeline.Sources;
import com.hazelcast.jet.pipeline.StreamStage;
import com.hazelcast.jet.pipeline.WindowDefinition;
import java.util.Properties;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The trade monitor on one Hazelcast member. */
public final class JetPeer {
  private static HazelcastInstance member;

  public static void main(String[] args) {
    Driver.serve(args, "Jet " + BuildInfoProvider.getBuildInfo().getVersion(), JetPeer::start);
  }

  private static Config settings(int threads) {
    Config config = new Config()
                        .setProperty("hazelcast.phone.home.enabled", "false")
                        .setProperty("hazelcast.socket.bind.any", "false")
                        .setProperty("hazelcast.logging.type", "none");
    config.getJetConfig().setEnabled(true).setCooperativeThreadCount(threads).setBackupCount(0);
    config.getMetricsConfig().setEnabled(false);
    NetworkConfig network = config.getNetworkConfig().setPort(0);
    network.getInterfaces().setEnabled(true).addInterface("127.0.0.1");
    network.getJoin().getMulticastConfig().setEnabled(false);
    network.getJoin().getAutoDetectionConfig().setEnabled(false);
    return config;
  }

  private static Driver.Started start(Job job) {
    if (member == null)
      member = Hazelcast.newHazelcastInstance(settings(job.threads()));
    Pipeline pipeline = Pipeline.create();
    StreamStage<Trade> trades =
        job.has("kafka") ? fromKafka(pipeline, job) : fromGenerator(pipeline, job);
    (job.has("only") ? sample(trades, job.text("only")) : countPerWindow(trades, job))
        .writeTo(SinkBuilder.sinkBuilder("output", context -> new Output())
                .<KeyedWindowResult<String, Long>>receiveFn(
                    (output, row) -> output.add(row.end(), row.key(), row.result()))
                .flushFn(Output::flush)
                .build());
    JobConfig guarantee = new JobConfig()
                              .setProcessingGuarantee(ProcessingGuarantee.EXACTLY_ONCE)
                              .setSnapshotIntervalMillis(job.number("checkpoint"));
    var running = member.getJet().newJob(pipeline, guarantee);
    return new Driver.Started(running::join, running::cancel);
  }

  private static StreamStage<KeyedWindowResult<String, Long>> countPerWindow(
      StreamStage<Trade> trades, Job job) {
    return trades.groupingKey(Trade::ticker)
        .window(WindowDefinition.sliding(job.number("size"), job.number("slide")))
        .aggregate(AggregateOperations.counting());
  }

  private static StreamStage<KeyedWindowResult<String, Long>> sample(
      StreamStage<Trade> trades, String ticker) {
    return trades.filter(trade -> trade.ticker().equals(ticker))
        .map(trade -> new KeyedWindowResult<>(trade.time(), trade.time(), ticker, 1L));
  }

  private static StreamStage<Trade> fromKafka(Pipeline pipeline, Job job) {
    Properties client = new Properties();
    client.setProperty("bootstrap.servers", job.text("kafka"));
    client.setProperty("key.deserializer", ByteArrayDeserializer.class.getName());
    client.setProperty("value.deserializer", ByteArrayDeserializer.class.getName());
    client.setProperty("auto.offset.reset", "earliest");
    client.setProperty("isolation.level", "read_committed");
    client.setProperty("check.crcs", "false");
    client.setProperty("fetch.min.bytes", "1000000");
    client.setProperty("fetch.max.wait.ms", "5");
    client.setProperty("max.poll.records", "10000");
    client.setProperty("enable.metrics.push", "false");
    // One reader for all partitions makes the fewest requests.
    return pipeline
        .readFrom(KafkaSources.<byte[], byte[], Trade>kafka(
            client, record -> Trade.parse(record.value()), job.text("topic")))
        .withTimestamps(Trade::time, TradeLoad.WATERMARK_LAG_MS)
        .setLocalParallelism(1);
  }

  private static StreamStage<Trade> fromGenerator(Pipeline pipeline, Job job) {
    TradeLoad load = TradeLoad.of(job);
    return pipeline
        .readFrom(Sources.<Trade>streamFromProcessorWithWatermarks("trades", true,
            policy -> ProcessorMetaSupplier.of(() -> new TradeGenerator(load, policy))))
        .withNativeTimestamps(TradeLoad.WATERMARK_LAG_MS);
  }
}
