// Enough of Postgres's protocol for a client to log in, and to find an empty database.
import { probedColumn } from "./probe-query.ts";

const PROTOCOL_3 = 196608;
const SSL_REQUEST = 80877103;
/** A column's table, number, type (25 is text), size, modifier and format. */
const TEXT_COLUMN = "\0\0\0\0\0\0\0\0\0\x19\xff\xff\xff\xff\xff\xff\0\0";

export function isPostgresStart(bytes: Buffer): boolean {
  return bytes.length >= 8 && [PROTOCOL_3, SSL_REQUEST].includes(bytes.readInt32BE(4));
}

function message(type: string, body = ""): Buffer {
  const bytes = Buffer.from(`${type}    ${body}`, "latin1");
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

/** Returns the function that answers one connection. */
export function postgresAnswer(): (bytes: Buffer) => Buffer {
  let sql = "";
  let status = "I";
  const ready = (): Buffer => message("Z", status);
  const describe = (): Buffer[] => {
    const column = probedColumn(sql);
    return column ? [message("T", `\0\x01${column}\0${TEXT_COLUMN}`)] : [];
  };
  const execute = (): Buffer[] => {
    const command = /\w+/.exec(sql)?.[0].toUpperCase() ?? "";
    if (command === "BEGIN" || command === "START") status = "T";
    if (command === "COMMIT" || command === "ROLLBACK") status = "I";
    return probedColumn(sql)
      ? [message("D", "\0\x01\0\0\0\x011"), message("C", "SELECT 1\0")]
      : [message("C", `${command} 0\0`)];
  };
  const answer = (type: string, fields: string[]): Buffer[] => {
    if (type === "Q" || type === "P") sql = fields[type === "Q" ? 0 : 1] ?? "";
    if (type === "Q") return [...describe(), ...execute(), ready()];
    if (type === "P") return [message("1")];
    if (type === "B") return [message("2")];
    if (type === "C") return [message("3")];
    if (type === "E") return execute();
    if (type === "S") return [ready()];
    if (type !== "D") return [];
    const parameters = fields[0]?.startsWith("S") ? [message("t", "\0\0")] : [];
    return [...parameters, describe()[0] ?? message("n")];
  };

  return (bytes) => {
    if (isPostgresStart(bytes)) {
      if (bytes.readInt32BE(4) === SSL_REQUEST) return Buffer.from("S");
      return Buffer.concat([message("R", "\0\0\0\0"), message("S", "server_version\x0016.0\0"), ready()]);
    }
    const answers: Buffer[] = [];
    for (let at = 0, end; at + 5 <= bytes.length; at = end) {
      end = at + 1 + bytes.readUInt32BE(at + 1);
      const fields = bytes.toString("latin1", at + 5, end).split("\0");
      answers.push(...answer(bytes.toString("latin1", at, at + 1), fields));
    }
    return Buffer.concat(answers);
  };
}
