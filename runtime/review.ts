// The last look at a reply, as the SDK hands it to the transport.
import { explainRefusal, SDK_REFUSAL } from "./blame.ts";
import type { Call } from "./call.ts";
import { problemOf, type Diagnosis } from "./diagnose.ts";
import { dig } from "./fields.ts";
import { redactText } from "./redact.ts";
import { errorResult, failWith, redactData } from "./reply.ts";
import { noteIfEmpty, reportedFailure, resultDefect, UNUSABLE_RESULT } from "./result.ts";
import { ENGINE_WORDING, INTERNAL_ERROR, isProtocolSignal, URL_ELICITATION } from "./signatures.ts";

export interface RpcMessage {
  jsonrpc?: unknown;
  id?: unknown;
  method?: unknown;
  params?: {
    name?: unknown;
    arguments?: unknown;
    cursor?: unknown;
    task?: unknown;
    requestId?: unknown;
    reason?: unknown;
    progressToken?: unknown;
    _meta?: Record<string, unknown>;
  };
  result?: unknown;
  error?: { code?: unknown; message?: unknown; data?: unknown };
}

const PROTOCOL_VERSION_KEY = "io.modelcontextprotocol/protocolVersion";

/** The SDK's own complaints about what a handler returned. */
const SDK_RESULT_COMPLAINT =
  /^(?:MCP error -?\d+: )?(?:Output validation error|Invalid (?:tools\/call|task creation) result)/;

/** What is wrong with the call that `reply` answers, if anything. */
export function reviewReply(call: Call, reply: RpcMessage): Diagnosis | undefined {
  const { error, result } = reply;
  const failed = error !== undefined || (result as { isError?: unknown } | undefined)?.isError === true;
  if (!failed) return resultDefect(call, result);
  if (call.reply !== undefined) return call.problem;

  const text = error ? String(error.message) : (reportedFailure(call, result, undefined)?.shown ?? "");
  // With an output schema, the SDK itself trips over a missing result.
  const afterSuccess = call.attempts > 0 && (error !== undefined || ENGINE_WORDING.test(text));
  if (afterSuccess || SDK_RESULT_COMPLAINT.test(text)) {
    return problemOf("internal", text, UNUSABLE_RESULT);
  }
  if (isRefusal(call, reply)) return explainRefusal(call, text);
  return {
    ...problemOf("rejected", text, text),
    code: typeof error?.code === "number" ? error.code : undefined,
  };
}

/** Whether the SDK's own schema check kept the handler from running. */
export function isRefusal(call: Call, { error, result }: RpcMessage): boolean {
  if (call.taken) return false;
  const failed = result as { isError?: unknown; content?: { text?: unknown }[] } | undefined;
  const text = error?.message ?? (failed?.isError === true ? failed.content?.[0]?.text : undefined);
  return typeof text === "string" && SDK_REFUSAL.test(text.slice(0, 300));
}

/** Whether a JSON-RPC error is about the request rather than the tool, and so stays one. */
function staysProtocolError({ error }: RpcMessage, problem: Diagnosis): boolean {
  if (!error) return false;
  return (
    isProtocolSignal(error.code, String(error.message)) ||
    (problem.kind === "rejected" && error.code !== INTERNAL_ERROR)
  );
}

/** What to send in place of `reply`, given what `reviewReply` found. */
export function reviewedReply(
  call: Call,
  request: RpcMessage,
  reply: RpcMessage,
  problem: Diagnosis | undefined,
): RpcMessage {
  if (!problem) {
    const result = noteIfEmpty(reply.result);
    return result === reply.result ? reply : { ...reply, result };
  }
  if (call.reply === undefined && staysProtocolError(reply, problem)) {
    const error = { ...reply.error, message: redactText(problem.message, call.secrets) };
    // The URL that the user must open may well hold a token.
    if (error.data !== undefined && error.code !== URL_ELICITATION) error.data = redactData(call, error.data);
    return { ...reply, error };
  }
  const text = call.reply !== undefined && problem === call.problem ? call.reply : failWith(call, problem);
  return failureReply(call, request, text, dig(reply.result, "_meta"));
}

export function failureReply(
  call: Call,
  { id, params }: RpcMessage,
  text: string,
  meta?: unknown,
): RpcMessage {
  // A client that asked for a task accepts no tool result.
  if (params?.task) return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message: text } };
  const result = errorResult(call, text, meta);
  // From protocol 2026-07-28, requests name their version and results their type.
  const typed = params?._meta?.[PROTOCOL_VERSION_KEY] !== undefined;
  return { result: typed ? { ...result, resultType: "complete" } : result, jsonrpc: "2.0", id };
}
