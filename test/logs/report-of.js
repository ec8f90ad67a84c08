import { toRecord } from "../../logs/record.ts";
import { buildReport } from "../../logs/report.ts";
import { Summary } from "../../logs/summary.ts";

/** The report of some records in a time zone, without starting a process. */
export function reportOf(records, timeZone = "UTC") {
  process.env.TZ = timeZone;
  const summary = new Summary();
  for (const fields of records) summary.add(toRecord(fields));
  return buildReport(summary, { unrelated: 0, damaged: 0, tooLong: 0 });
}
