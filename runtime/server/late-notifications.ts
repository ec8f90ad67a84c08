// Telling the rejection of a notification that had no session to go to from any other "Not connected".
import { lateNotifications } from "../process/uncaught.ts";

/** Once its session has closed, the SDK rejects a notification before it reaches the transport. */
export function markLateNotifications(server: object): void {
  const sdk = server as Record<string, ((...args: unknown[]) => unknown) | undefined>;
  // In SDK v2, a handler's `notify` and `log` bypass `notification`. All three go through this method.
  const name = sdk["_notificationViaCodec"] ? "_notificationViaCodec" : "notification";
  const notify = sdk[name];
  if (!notify || lateNotifications.has(notify)) return;
  const marking = (...args: unknown[]): unknown =>
    sdk["transport"] ? notify.apply(sdk, args) : markingFailure(() => notify.apply(sdk, args));
  lateNotifications.add(marking);
  sdk[name] = marking;
}

export async function markingFailure(notify: () => unknown): Promise<unknown> {
  try {
    return await notify();
  } catch (error) {
    if (error instanceof Error) lateNotifications.add(error);
    throw error;
  }
}
