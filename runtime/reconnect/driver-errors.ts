import { isLostConnection } from "../failure/signatures.ts";

/** Whether a request's error shows that its connection cannot be used again. */
export function endsConnection(error: object): boolean {
  const { code, fatal } = error as { code?: unknown; fatal?: unknown };
  return fatal === true || code === "ECONNRESET" || code === "EPIPE" || isLostConnection(error);
}
