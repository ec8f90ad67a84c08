// Telling the rejection of a notification that had no session to go to from any other "Not connected".
import { lateNotifications } from "../process/uncaught.ts";

/** Once its session has closed, the SDK rejects a notification before it reaches the transport. */
export function markLateNotifications(sdk: {
  notification?: (...args: unknown[]) => unknown;
  transport?: unknown;
}): void {
  const { notification } = sdk;
  if (!notification || lateNotifications.has(notification)) return;
  const marking = (...args: unknown[]): unknown =>
    sdk.transport ? notification.apply(sdk, args) : markingFailure(() => notification.apply(sdk, args));
  lateNotifications.add(marking);
  Object.assign(sdk, { notification: marking });
}

export async function markingFailure(notify: () => unknown): Promise<unknown> {
  try {
    return await notify();
  } catch (error) {
    if (error instanceof Error) lateNotifications.add(error);
    throw error;
  }
}
