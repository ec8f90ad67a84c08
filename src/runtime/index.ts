export type { LogEvent } from "./events.ts";
