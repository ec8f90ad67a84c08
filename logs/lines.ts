import { pipeline, type Readable } from "node:stream";
import { DecodeStream } from "encoding-sniffer";

/** A record is 8 KB at most, but a host may put many in one line of its own. */
export const MAX_LINE_LENGTH = 2_000_000;

/** Stands for a line that was too long to hold. */
export const TOO_LONG = Symbol("too long");

/** Hands over each line of a stream, in constant memory. A CRLF ends a line and then an empty one. */
export async function readLines(
  input: Readable,
  onLine: (line: string | typeof TOO_LONG) => void,
): Promise<void> {
  // The first three bytes hold the byte-order mark, if any: PowerShell's `2>` writes UTF-16.
  const decoder = new DecodeStream({ defaultEncoding: "utf-8", maxBytes: 3 });
  // An error destroys the decoder, and so reaches the loop below.
  const chunks: AsyncIterable<string> = pipeline(input, decoder, () => {});

  let open: string | typeof TOO_LONG = "";
  for await (const chunk of chunks) {
    const pieces = chunk.replaceAll("\r", "\n").split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      onLine(extend(open, piece));
      open = "";
    }
    open = extend(open, rest);
  }
  onLine(extend(open, ""));
}

function extend(open: string | typeof TOO_LONG, piece: string): string | typeof TOO_LONG {
  return open === TOO_LONG || open.length + piece.length > MAX_LINE_LENGTH ? TOO_LONG : open + piece;
}
