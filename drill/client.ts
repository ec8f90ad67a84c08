// An MCP client for a contained server. The SDK's would reject the very tool lists and replies that the
// drill is there to show, and it keeps real time.
import type { Order, Report } from "./protocol.ts";
import type { Sandbox } from "./sandbox.ts";

export interface Reply {
  readonly result?: Readonly<Record<string, unknown>> | null;
  readonly error?: { readonly message?: unknown };
}

interface Message extends Reply {
  readonly id?: unknown;
  readonly method?: unknown;
}

/** All that the server did since the last call of `takeActivity`. */
export interface Activity {
  readonly reports: Report[];
  stderr: string;
}

const METHOD_NOT_FOUND = { code: -32601, message: "Method not found" };

export class Client {
  readonly sandbox: Sandbox;
  #activity: Activity = { reports: [], stderr: "" };
  #lastId = 0;
  #partialLine = "";
  #outbox = "";

  constructor(sandbox: Sandbox) {
    this.sandbox = sandbox;
  }

  takeActivity(): Activity {
    const activity = this.#activity;
    this.#activity = { reports: [], stderr: "" };
    return activity;
  }

  /** The message leaves with the next order. */
  send(message: object): void {
    this.#outbox += `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
  }

  /** Nothing if the server ends, or if `waitMs` of its time pass without a reply. */
  async request(
    method: string,
    params: object,
    waitMs: number,
    first: Order = {},
  ): Promise<Reply | undefined> {
    const id = ++this.#lastId;
    const deadline = this.sandbox.now + waitMs;
    this.send({ id, method, params });
    for (let order = first; !this.sandbox.ending && this.sandbox.now < deadline; order = {}) {
      const messages = await this.run({ ...order, runMs: deadline - this.sandbox.now + 1, until: "output" });
      const reply = messages.find((message) => message.id === id && message.method === undefined);
      if (reply && (reply.result !== undefined || reply.error !== undefined)) return reply;
    }
    return undefined;
  }

  async run(order: Order): Promise<Message[]> {
    const stdin = this.#outbox;
    this.#outbox = "";
    const { reports, stdout, stderr } = await this.sandbox.step({ ...order, stdin });
    for (const report of reports) this.#activity.reports.push(report);
    this.#activity.stderr += stderr;
    const lines = (this.#partialLine + stdout).split("\n");
    this.#partialLine = lines.pop() ?? "";
    const messages = lines.flatMap(parseMessage);
    for (const { id, method } of messages) {
      if (id === undefined || method === undefined) continue;
      this.send(method === "ping" ? { id, result: {} } : { id, error: METHOD_NOT_FOUND });
    }
    return messages;
  }
}

/** Hosts skip a line that is not a message. */
function parseMessage(line: string): Message[] {
  try {
    return [{ ...(JSON.parse(line) as Message) }];
  } catch {
    return [];
  }
}

export function reportsOf<Kind extends Report["kind"]>(
  reports: readonly Report[],
  kind: Kind,
): Extract<Report, { kind: Kind }>[] {
  return reports.filter((report): report is Extract<Report, { kind: Kind }> => report.kind === kind);
}
