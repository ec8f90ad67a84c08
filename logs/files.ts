import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../project/refusal.ts";
import { printable } from "../terminal/text.ts";
import { readLines } from "./lines.ts";
import { RecordReader, type Skipped } from "./record-reader.ts";
import type { LogRecord } from "./record.ts";

export const HOW_TO_CONVERT = `A record is one line of JSON: pipe indented JSON
through \`jq -c\` (or \`jq -c '.[]'\` for an array), and a compressed file through \`zcat\`.`;

/** Hands over the records in some files, or in standard input. */
export async function readRecords(
  files: string[],
  options: { wholeRecords: boolean },
  onRecord: (record: LogRecord) => void,
): Promise<Skipped> {
  let records = 0;
  const reader = new RecordReader((record) => {
    records++;
    onRecord(record);
  }, options);
  const barren: string[] = [];
  // Overlapping globs name a file twice, which would double its counts.
  const distinct = new Map(files.map((file) => [resolve(file), file]));
  for (const file of files.length > 0 ? distinct.values() : ["-"]) {
    const before = { records, unrelated: reader.skipped.unrelated };
    await readFile(file, reader);
    if (records === before.records && reader.skipped.unrelated > before.unrelated) barren.push(file);
  }
  // `calls.log*` takes in what logrotate has compressed, and the report would pass for the whole story.
  if (records > 0 && barren.length > 0) {
    console.error(`Found no call records in ${printable(barren.join(", "))}. ${HOW_TO_CONVERT}`);
  }
  return reader.skipped;
}

async function readFile(file: string, reader: RecordReader): Promise<void> {
  try {
    await readLines(file === "-" ? process.stdin : createReadStream(file), (line) => reader.read(line));
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new Refusal(printable(`Cannot read ${file}: ${error.message}`));
  }
}
