// The parts of JSON-RPC that a hardened server reads and writes.
import type { Failure } from "../failure/diagnosis.ts";
import { textOfResult } from "../failure/judge.ts";
import { INTERNAL_ERROR } from "../failure/signatures.ts";
import type { Fields } from "../fields.ts";

export interface RpcMessage {
  jsonrpc?: unknown;
  id?: unknown;
  method?: unknown;
  params?: Fields & { _meta?: Fields };
  result?: unknown;
  error?: { code?: unknown; message?: unknown; data?: unknown };
}

export interface ServerTransport {
  start?: () => unknown;
  send(message: RpcMessage, options?: unknown): unknown;
  onmessage?: (message: RpcMessage, extra?: unknown) => unknown;
  onclose?: (...args: unknown[]) => unknown;
}

export function failureMessage({ id, params }: RpcMessage, reply: Failure): RpcMessage {
  // A client that asked for a task accepts no tool result.
  if (params?.["task"])
    return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message: textOfResult(reply) } };
  // From protocol 2026-07-28, requests name their version and results their type.
  const isTyped = params?._meta?.["io.modelcontextprotocol/protocolVersion"] !== undefined;
  return { result: isTyped ? { ...reply, resultType: "complete" } : reply, jsonrpc: "2.0", id };
}
