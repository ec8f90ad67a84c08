// The last look at a reply, as the SDK hands it to the transport.
import { explainRefusal, SDK_REFUSAL } from "../arguments/blame.ts";
import type { Call } from "../call/call.ts";
import { diagnosisOf, type Failure } from "../failure/diagnosis.ts";
import { errorBehind, judgeFailure, textOfResult } from "../failure/judge.ts";
import { ENGINE_WORDING, INTERNAL_ERROR, URL_ELICITATION } from "../failure/signatures.ts";
import { dig } from "../fields.ts";
import { redactData } from "../log/redact.ts";
import { secretsOf } from "../log/secrets.ts";
import { recordFailure } from "../reply/error-reply.ts";
import { reviewResult, UNUSABLE_RESULT } from "../reply/result.ts";
import { failureMessage, type RpcMessage } from "./messages.ts";

/** The SDK's own complaints about what a handler returned. */
const SDK_RESULT_COMPLAINT =
  /^(?:MCP error -?\d+: )?(?:Output validation error|Invalid (?:tools\/call|task creation) result)/;

export function isErrorReply({ error, result }: RpcMessage): boolean {
  return error !== undefined || dig(result, "isError") === true;
}

/** What to send in place of `reply`. */
export function reviewReply(call: Call, request: RpcMessage, reply: RpcMessage): RpcMessage {
  // A handler that is not hardened ran uncounted.
  if (!call.handler) call.attempts = 1;
  const explained = call.failure?.reply && call.failure.diagnosis;
  // The SDK would not take the handler's error reply, or `rethrow` threw it.
  if (explained && reply.error) return failureMessage(request, recordFailure(call, explained));
  const isUnexplained = !explained && (isErrorReply(reply) || call.lostState);
  const message = isUnexplained ? explainReply(call, request, reply) : reply;
  if (message.error) return message;
  const result = reviewResult(call, message.result);
  if (result === message.result) return message;
  return dig(result, "isError") ? failureMessage(request, result as Failure) : { ...message, result };
}

/** For a failure that no hardened handler saw: the SDK's own, or that of code around the handler. */
function explainReply(call: Call, request: RpcMessage, reply: RpcMessage): RpcMessage {
  const { error, result } = reply;
  const text = error ? String(error.message) : textOfResult(result);
  const settled = { threw: !!error, value: error ?? result };
  if (!call.handler && SDK_REFUSAL.test(text.slice(0, 300))) {
    call.attempts = 0;
    return failureMessage(request, recordFailure(call, explainRefusal(call, text), settled));
  }
  // With an output schema, the SDK itself trips over a missing result.
  const isComplaint = SDK_RESULT_COMPLAINT.test(text) || ENGINE_WORDING.test(text);
  if (call.handler && isComplaint && !dig(result, "content", 1)) {
    return failureMessage(request, recordFailure(call, diagnosisOf("internal", text, UNUSABLE_RESULT)));
  }
  const diagnosis = judgeFailure(call, errorBehind(call, settled)?.error);
  if (!error || error.code === INTERNAL_ERROR)
    return failureMessage(request, recordFailure(call, diagnosis, settled));

  // Any other code is about the request, and so stays a protocol error. A URL to open may well hold a token.
  if (!call.handler) call.attempts = 0;
  call.failure = { diagnosis: { ...diagnosis, kind: "rejected" } };
  return error.code === URL_ELICITATION
    ? reply
    : { ...reply, error: redactData(error, secretsOf(call)) as object };
}
