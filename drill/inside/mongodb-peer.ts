// Enough of MongoDB's protocol for a client with no password to connect, and to find an empty database.

const [OP_REPLY, OP_QUERY, OP_MSG] = [1, 2004, 2013];

function int32(...values: number[]): string {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, index) => bytes.writeInt32LE(value, 4 * index));
  return bytes.toString("latin1");
}

/** In BSON, each field is a byte for its type, its name, and its value. */
const document = (...fields: string[]): string => `${int32(fields.join("").length + 5)}${fields.join("")}\0`;

/** One document serves as the answer to `hello`, to a query and to a write. */
const ANSWER = document(
  ...Object.entries({ ok: 1, n: 0, minWireVersion: 0, maxWireVersion: 21, maxBsonObjectSize: 2 ** 24 }).map(
    ([name, value]) => `\x10${name}\0${int32(value)}`,
  ),
  "\x08ismaster\0\x01",
  "\x08isWritablePrimary\0\x01",
  `\x03cursor\0${document(`\x12id\0${int32(0, 0)}`, `\x02ns\0${int32(4)}a.b\0`, `\x04firstBatch\0${document()}`)}`,
);

export function isMongoMessage(bytes: Buffer): boolean {
  return bytes.length >= 16 && [OP_QUERY, OP_MSG].includes(bytes.readInt32LE(12));
}

export function mongoAnswer(bytes: Buffer): Buffer {
  if (!isMongoMessage(bytes)) return Buffer.alloc(0);
  const isLegacy = bytes.readInt32LE(12) === OP_QUERY;
  // Flags, and for the legacy form a cursor, an offset and the number of documents.
  const body = (isLegacy ? int32(0, 0, 0, 0, 1) : `${int32(0)}\0`) + ANSWER;
  const header = int32(16 + body.length, 0, bytes.readInt32LE(4), isLegacy ? OP_REPLY : OP_MSG);
  return Buffer.from(header + body, "latin1");
}
