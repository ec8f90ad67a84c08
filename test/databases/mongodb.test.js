import { describeDrivers, useDatabase } from "./driver-suite.js";

// Four connections for the pool, and two that watch the server.
describeDrivers(useDatabase("mongodb"), [{ name: "mongodb", label: "MongoClient", connections: 6 }]);
