import { describeDrivers, useDatabase } from "./driver-suite.js";

describeDrivers(
  useDatabase("redis"),
  ["redis 4", "redis 5", "redis 6", "ioredis"].flatMap((driver) =>
    [driver, `${driver} that gives up`].map((name) => ({ name, label: driver.split(" ")[0] })),
  ),
);
