-- The trade monitor: two million trades a second over 10,000 tickers, live, for half a minute.
-- Each second it counts every ticker's trades, and prints one line about them all.
CREATE TABLE trades (
  `time` TIMESTAMP(3),
  ticker STRING,
  price INT,
  quantity INT,
  WATERMARK FOR `time` AS `time` - INTERVAL '0.1' SECOND
) WITH (
  'connector' = 'trades',
  'rows-per-second' = '2000000',
  'number-of-rows' = '60000000',
  'values' = 'varied'
);

CREATE VIEW per_ticker AS
SELECT window_start, window_end, ticker, COUNT(*) AS trades, SUM(quantity) AS shares
FROM TUMBLE(TABLE trades, DESCRIPTOR(`time`), INTERVAL '1' SECOND)
GROUP BY window_start, window_end, ticker;

SELECT
  window_end,
  COUNT(*) AS tickers,
  SUM(trades) AS trades,
  MAX(trades) AS busiest_ticker,
  SUM(shares) AS shares
FROM per_ticker
GROUP BY window_start, window_end;
