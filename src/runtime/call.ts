/** Everything known about one tool call. */
export interface Call {
  readonly id: string;
  tool: string;
  reconnected: string[] | undefined;
}
