// Loaded into the example server, so that a week passes in seconds. A file says what time it is.
import { readFileSync } from "node:fs";

globalThis.Date = class extends Date {
  constructor(...parts) {
    super(...(parts.length > 0 ? parts : [new.target.now()]));
  }

  static now() {
    return Number(readFileSync(process.env.DEMO_CLOCK, "utf8"));
  }
};
