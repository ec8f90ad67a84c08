import { describeDrivers, useDatabase } from "./driver-suite.js";

describeDrivers(useDatabase("postgres"), [
  { name: "pg.Client", label: "pg.Client", sql: true },
  { name: "pg.Pool", label: "pg.Pool", sql: true, connections: 4 },
]);
