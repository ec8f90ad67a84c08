import { describeDrivers, useDatabase } from "./driver-suite.js";

describeDrivers(useDatabase("mysql"), [
  ...["mysql2/promise", "mysql2", "mysql2.promise()"].map((name) => ({
    name,
    label: "mysql2.Connection",
    sql: true,
  })),
  { name: "mysql2 pool", label: "mysql2.Pool", sql: true, connections: 4 },
]);
