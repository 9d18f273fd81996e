#include "door.h"

int main(int argc, char** argv) {
  weir::App app;
  app.sql(R"(CREATE TABLE readings (door STRING, ts TIMESTAMP(3), is_open BOOLEAN,
                                    WATERMARK FOR ts AS ts - INTERVAL '10' SECOND)
             WITH ('connector' = 'filesystem', 'path' = 'doors.csv', 'format' = 'csv'))");
  auto in_order = app.query<Reading>("SELECT * FROM readings ORDER BY ts");
  auto doors = app.element<Door>("door").from(in_order, &Reading::door);
  app.table("alerts", doors.output<Alert>(), "ts");
  app.sql(R"(SELECT window_start, COUNT(*) AS alerts
             FROM TUMBLE(TABLE alerts, DESCRIPTOR(ts), INTERVAL '1' HOUR)
             GROUP BY window_start, window_end)");
  return weir::run_main(app, argc, argv);
}
