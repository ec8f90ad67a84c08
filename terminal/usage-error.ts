/** What `parseArgs` objects to. After its first sentence, Node explains how to name a path that starts with a dash. */
export function usageError(error: unknown): string {
  return (error as Error).message.replace(/\. To specify .*/s, ".");
}
