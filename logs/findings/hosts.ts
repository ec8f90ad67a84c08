import type { LogRecord } from "../record.ts";
import { Streaks, type Failure } from "../streaks.ts";
import { Tally } from "../tally.ts";
import { awaitedHostOf, silentHostOf, type Upstream } from "../upstream.ts";
import { counted, figure, period, withId } from "../wording.ts";
import { chanceOfAtLeast } from "./chance.ts";
import { isoTime, type Finding } from "./finding.ts";

const MAX_HOSTS = 1000;
const MAX_FINDINGS = 10;
const MAX_TOOLS_NAMED = 5;
const MIN_FAILURES = 3;
/** Every service fails now and then. One is reported once it surely fails more often than this. */
const USUAL_FAILURE_RATE = 0.01;
const MAX_CHANCE = 1e-3;

interface Host {
  server: string | undefined;
  name: string;
  /** Calls, however many requests each made. */
  count: number;
  failed: number;
  /** The first few in the alphabet of the tools that it failed, and one more if there are more. */
  tools: string[];
  firstFailure: number;
  lastFailure: Failure | undefined;
  streaks: Streaks;
}

/** The hosts that a server's tools sent requests to. */
export class Hosts {
  readonly #hosts = new Tally<Host>(MAX_HOSTS);

  add(call: LogRecord, upstream: Upstream): void {
    const silent = silentHostOf(call);
    const name = silent ?? upstream.host;
    // A request that was still open says nothing of its host, unless the call gave up on it.
    if (!name || (!silent && !upstream.someFailed && awaitedHostOf(call))) return;
    const host = this.#hosts.get(`${call.server}\0${name}`) ?? this.#addHost(call.server, name);
    const { time, id, tool = "" } = call;
    host.count++;
    if (silent === undefined && !upstream.someFailed) return host.streaks.addSuccess(time);

    const failure = { time, id, reason: (silent === undefined ? upstream.answer : undefined) ?? "no answer" };
    host.failed++;
    host.streaks.addFailure(failure);
    host.firstFailure = Math.min(host.firstFailure, time);
    if (time >= (host.lastFailure?.time ?? 0)) host.lastFailure = failure;
    if (!host.tools.includes(tool)) host.tools = [...host.tools, tool].sort().slice(0, MAX_TOOLS_NAMED + 1);
  }

  settle(): void {
    for (const { streaks } of this.#hosts.ranked()) streaks.settle();
  }

  findings(): Finding[] {
    return this.#hosts
      .ranked()
      .filter((host) => host.tools.length > 1 && host.failed >= MIN_FAILURES && isFailing(host))
      .sort((a, b) => b.failed - a.failed)
      .slice(0, MAX_FINDINGS)
      .flatMap((host) => (host.lastFailure ? [describe(host, host.lastFailure)] : []));
  }

  #addHost(...names: [server: string | undefined, name: string]): Host {
    // The names may be slices of a chunk of input, which they would keep alive.
    const [server, name] = structuredClone(names);
    return this.#hosts.insert(`${server}\0${name}`, {
      server,
      name,
      count: 0,
      failed: 0,
      tools: [],
      firstFailure: Infinity,
      lastFailure: undefined,
      streaks: new Streaks(),
    });
  }
}

function isFailing({ failed, count, streaks }: Host): boolean {
  return (
    chanceOfAtLeast(failed, count, USUAL_FAILURE_RATE) < MAX_CHANCE || streaks.outages(MAX_CHANCE).length > 0
  );
}

function describe({ server, name, count, failed, tools, firstFailure }: Host, last: Failure): Finding {
  const named = tools.slice(0, MAX_TOOLS_NAMED);
  const across = `${named.join(", ")}${tools.length > named.length ? " and more" : ""}`;
  return {
    type: "failing_host",
    server,
    tool: undefined,
    predicate:
      `had failed requests to ${name} in ${figure(failed)} of ${counted(count, "call")}, across ${across}, ` +
      `${period(firstFailure, last.time)}. The last got ${last.reason}${withId(last.id)}.`,
    evidence: {
      host: name,
      count: failed,
      calls: count,
      tools: named,
      from: isoTime(firstFailure),
      to: isoTime(last.time),
      answer: last.reason,
      id: last.id,
    },
  };
}
