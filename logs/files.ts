import { Refusal } from "../project/refusal.ts";
import { printable } from "../terminal/text.ts";
import { readLines } from "./lines.ts";
import { RecordReader, type Skipped } from "./record-reader.ts";
import type { LogRecord } from "./record.ts";
import type { Source } from "./sources.ts";

export const HOW_TO_CONVERT = `A record is one line of JSON: pipe indented JSON
through \`jq -c\` (or \`jq -c '.[]'\` for an array), and a compressed file through \`zcat\`.`;

/** Hands over the records in some files. */
export async function readRecords(
  sources: readonly Source[],
  options: { wholeRecords: boolean },
  onRecord: (record: LogRecord) => void,
): Promise<Skipped> {
  let records = 0;
  let server: string | undefined;
  const reader = new RecordReader((record) => {
    records++;
    if (record.tool === undefined) record.server ??= server;
    onRecord(record);
  }, options);
  const barren: string[] = [];
  for (const source of sources) {
    server = source.server;
    const before = { records, unrelated: reader.skipped.unrelated };
    await readSource(source, reader);
    if (records === before.records && reader.skipped.unrelated > before.unrelated) barren.push(source.name);
  }
  // `calls.log*` takes in what logrotate has compressed, and the report would pass for the whole story.
  if (records > 0 && barren.length > 0) {
    console.error(`Found no call records in ${printable(barren.join(", "))}. ${HOW_TO_CONVERT}`);
  }
  return reader.skipped;
}

async function readSource({ name, open }: Source, reader: RecordReader): Promise<void> {
  try {
    await readLines(open(), (line) => reader.read(line));
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new Refusal(printable(`Cannot read ${name}: ${error.message}`));
  }
}
