import { createHash } from "node:crypto";
import type { Conditions } from "../protocol.ts";

export interface Request {
  readonly method: string;
  readonly path: string;
  /** All of it, with the headers and the body. */
  readonly text: string;
}

const STATUS_TEXTS: Partial<Record<string, string>> = {
  500: "Internal Server Error",
  429: "Too Many Requests",
  401: "Unauthorized",
};
const PAGE = "<!DOCTYPE html><html><body><h1>Please sign in to this network</h1></body></html>";
const TOKEN_PATH = /(?:token|\/login|\/sign_?in|\/auth(?:enticate)?|\/access_tokens)\/?$/i;
const TOKEN_SECONDS = 3600;
const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

export function readRequest(bytes: Buffer): Request | undefined {
  const text = bytes.toString("latin1");
  const [, method, path] = /^([A-Z]+) ([^\s?]*)\S* HTTP\/1\.[01]\r\n/.exec(text) ?? [];
  return method && path !== undefined ? { method, path, text } : undefined;
}

export function failedResponse(request: Request, fault: Conditions["fault"]): string | undefined {
  if (fault === "garbage") return response(request, "200 OK", PAGE, "text/html");
  const message = STATUS_TEXTS[fault ?? ""];
  if (!message) return undefined;
  const status = `${fault} ${message}${fault === "429" ? "\r\nRetry-After: 1" : ""}`;
  return response(request, status, JSON.stringify({ error: message, message }));
}

export function healthyResponse(request: Request): string {
  const key = /^sec-websocket-key: *(\S+)/im.exec(request.text)?.[1];
  if (!key) return response(request, "200 OK", "{}");
  const accept = createHash("sha1").update(`${key}${WEBSOCKET_GUID}`).digest("base64");
  return `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`;
}

/** Grants a request for a token, so that the fault meets the request behind it. */
export function tokenResponse(request: Request): string | undefined {
  if (!request.text.includes("grant_type") && !TOKEN_PATH.test(request.path)) return undefined;
  const expiry = Date.now() + TOKEN_SECONDS * 1000;
  // Some clients read the token as a JWT.
  const token = [{ alg: "none" }, { sub: "drill", exp: Math.floor(expiry / 1000) }, "drill"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const grant = {
    ...{ access_token: token, accessToken: token, refresh_token: token, token, token_type: "Bearer" },
    ...{ expires_in: TOKEN_SECONDS, expires_at: new Date(expiry).toISOString() },
  };
  return response(request, "200 OK", JSON.stringify({ ...grant, data: grant }));
}

/** Closes the connection, so that every request has its own, and with it its own stack. */
function response({ method }: Request, status: string, body: string, type = "application/json"): string {
  const head = `HTTP/1.1 ${status}\r\nContent-Type: ${type}\r\nContent-Length: ${body.length}\r\nConnection: close`;
  return `${head}\r\n\r\n${method === "HEAD" ? "" : body}`;
}
