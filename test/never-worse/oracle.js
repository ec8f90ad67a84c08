// Compares what two servers did in one sequence. It knows nothing of the runtime, and reads no clock.
//
// A history has:
//   writes    { name, topic, expect, reply }: given what the client was told, a write "must", "may" or
//             must "never" be stored
//   reads     { name, topic, requests, retries }: how many were sent, and how many more are allowed
//   replies   { key, topic, result, from }: `from` is "author", or else what threw: a "write", "read" or "bug"
//   stored    the names in the database or at the upstream, once for each time that they were written
//   problems  what a scenario saw for itself
//   stderr, log

import { isDeepStrictEqual } from "node:util";

const NOTHING_HAPPENED =
  /never sent|(?:not|n't) (?:been )?(?:sent|run)\b|nothing was (?:sent|changed|written)/i;

/**
 * `harms` are what only the migrated server did. `ownFaults` are what the unmigrated one did, which also
 * checks the oracle: only a server that is known to be faulty may have any.
 */
export function harmsIn(plan, before, after) {
  const secrets = [plan.credential, ...(plan.secrets ?? [])];
  const ownFaults = [...brokenPromises(before), ...secretsIn(before, secrets)];
  const harms = [
    ...brokenPromises(after).filter((harm) => !ownFaults.some((own) => isDeepStrictEqual(own, harm))),
    ...secretsIn(after, secrets),
    ...newSecretsInReplies(before, after, secrets),
    ...extraReads(before, after),
    // After a lost connection, one side may refuse loudly what the other does.
    ...(plan.isComparable ? [...differentWrites(before, after), ...lostContent(before, after, secrets)] : []),
  ];
  return { harms, ownFaults };
}

const timesStored = ({ stored }, name) => stored.filter((other) => other === name).length;
const harm = (harm, topic, detail) => [{ harm, topic, detail }];
const textsOf = (result) => (result?.content ?? []).flatMap(({ text }) => text ?? []);

function brokenPromises(history) {
  const broken = history.writes.flatMap(({ name, topic, expect, reply }) => {
    const times = timesStored(history, name);
    if (times === 0) return expect === "must" ? harm("missing write", topic, `${name} was acknowledged`) : [];
    if (times > (expect === "never" ? 0 : 1))
      return harm("extra write", topic, `${name} is stored ${times}×`);
    const claim = textsOf(reply).find((text) => NOTHING_HAPPENED.test(text));
    return claim ? harm("false claim", topic, `${name} is stored, but the reply says: ${claim}`) : [];
  });
  return [...broken, ...history.problems];
}

function differentWrites(before, after) {
  const topics = new Map([...after.writes, ...before.writes].map(({ name, topic }) => [name, topic]));
  return [...topics].flatMap(([name, topic]) => {
    const [was, is] = [before, after].map((history) => timesStored(history, name));
    if (was === is) return [];
    return harm(is < was ? "missing write" : "extra write", topic, `${name} is stored ${is}×, not ${was}×`);
  });
}

function extraReads(before, after) {
  return after.reads.flatMap(({ name, topic, requests, retries }) => {
    const was = before.reads.find((read) => read.name === name)?.requests ?? 0;
    return requests > was + retries ? harm("extra request", topic, `${name}: ${requests}, not ${was}`) : [];
  });
}

function secretsIn(history, secrets) {
  return ["stderr", "log"].flatMap((output) =>
    secrets.flatMap((secret) => {
      const line = history[output].split("\n").find((line) => line.includes(secret));
      return line ? harm("secret", output, line) : [];
    }),
  );
}

function newSecretsInReplies(before, after, secrets) {
  const [was, is] = [before, after].map(({ replies }) => JSON.stringify(replies));
  const shown = secrets.filter((secret) => is.includes(secret) && !was.includes(secret));
  return shown.flatMap((secret) => harm("secret", "replies", secret));
}

function lostContent(before, after, secrets) {
  return before.replies.flatMap(({ key, topic, result: was, from }) => {
    const is = after.replies.find((reply) => reply.key === key)?.result;
    if (was === undefined || (is && keeps(was, is, from, secrets))) return [];
    const [old, changed] = [was, is].map((result) => JSON.stringify(result)?.slice(0, 600));
    return harm("lost content", topic, `${key}: ${old} became ${changed}`);
  });
}

/** Blocks may be added after the author's, and a secret may be hidden. Nothing else may change. */
function keeps(was, is, from, secrets) {
  if (was.isError && from === "bug") return is.isError === true;
  // A retry that worked takes the place of the failure. The reads show whether it was allowed.
  if (was.isError && from === "read" && !is.isError) return true;
  if (was.isError && from !== "author") {
    return (
      is.isError === true &&
      patternOf(textsOf(was)[0], secrets, { isWhole: false }).test(textsOf(is).join("\n"))
    );
  }
  const { content, ...fields } = was;
  return (
    Object.entries(fields).every(([name, value]) => isDeepStrictEqual(is[name], value)) &&
    Boolean(is.isError) === Boolean(was.isError) &&
    content.every(({ text, ...rest }, index) => {
      const { text: newText, ...newRest } = is.content[index] ?? {};
      const isSame =
        text === newText || (text !== undefined && patternOf(text, secrets, { isWhole: true }).test(newText));
      return isSame && isDeepStrictEqual(rest, newRest);
    })
  );
}

function patternOf(text, secrets, { isWhole }) {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const source = secrets.reduce(
    (all, secret) => all.replaceAll(secret, `(?:${secret}|\\[redacted\\])`),
    escaped,
  );
  return new RegExp(isWhole ? `^${source}$` : source);
}
