/** An HTTP request or a query that a call made. */
export interface UpstreamRequest {
  readonly record: UpstreamRecord;
  /** The attempt that made it. */
  readonly attempt: object;
  readonly method: string;
  readonly host: string;
  /** Only for HTTP, and never logged. */
  readonly path: string | undefined;
  /** Whether the same request had just failed, so that this one is the HTTP client's own retry. */
  readonly isRepeat: boolean;
  /** Node's own objects, which alone show a request that was given up or a body that was cut short. */
  outgoing?: unknown;
  response?: unknown;
  /** For a query that only reads, or that the database turned down. */
  changesNothing?: boolean;
  endedAt?: number;
  status?: number | undefined;
  error?: unknown;
  /** No connection, a timeout, a refused credential, a rate limit or a 5xx. */
  failed?: boolean;
}

/** What a call's requests did. */
export interface UpstreamRecord {
  sent: number;
  failed: number;
  /** The latest hundred. */
  readonly requests: UpstreamRequest[];
  lastEnded?: UpstreamRequest;
  lastFailed?: UpstreamRequest;
  /** Whether the call's success got the note. False if the `notes` option held it back. */
  noted?: boolean;
}
