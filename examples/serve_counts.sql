-- For a node: weir submit examples/serve_counts.sql --latency 50ms
-- The table stays in the node's catalog, so later queries need only their SELECT.
CREATE TABLE trades (
  `time` TIMESTAMP(3), ticker STRING, price INT, quantity INT,
  WATERMARK FOR `time` AS `time` - INTERVAL '0.001' SECOND
) WITH ('connector' = 'trades', 'rows-per-second' = '200000', 'tickers' = '100', 'values' = 'varied');

SELECT window_end, ticker, COUNT(*) AS trades
FROM TUMBLE(TABLE trades, DESCRIPTOR(`time`), INTERVAL '1' SECOND)
GROUP BY window_start, window_end, ticker;
