/** Such as `12,345`. */
export function figure(value: number): string {
  return value.toLocaleString("en-US");
}

/** Such as `1 call` or `2 calls`. */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(part: number, whole: number): string {
  const share = whole === 0 ? 0 : (100 * part) / whole;
  return `${Number(share.toFixed(share < 10 || share > 99 ? 1 : 0))}%`;
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds} ms`;
  return `${Number((milliseconds / 1000).toPrecision(3))} s`;
}

/** Such as `17:05`, from minutes since midnight. */
export function clock(minutes: number): string {
  return `${twoDigits(Math.floor(minutes / 60) % 24)}:${twoDigits(minutes % 60)}`;
}

/** Such as `2027-01-02 17:05`, in local time. */
export function moment(time: number): string {
  return new Date(toLocal(time)).toISOString().slice(0, 16).replace("T", " ");
}

/** Such as `at 2027-01-02 17:05 (UTC)` or `from 2027-01-02 17:05 to 17:20 (UTC)`. */
export function period(from: number, to: number): string {
  const [start, end] = [moment(from), moment(to)];
  if (start === end) return `at ${start} (${timeZone()})`;
  return `from ${start} to ${end.replace(start.slice(0, "2027-01-02 ".length), "")} (${timeZone()})`;
}

/** Such as ` (id k3f9a1)`, or nothing. */
export function withId(id: string | undefined): string {
  return id === undefined ? "" : ` (id ${id})`;
}

/** The time at which a clock in UTC would show what the local one shows at `time`. */
export function toLocal(time: number): number {
  return time - new Date(time).getTimezoneOffset() * 60_000;
}

export function timeZone(): string {
  const name = Intl.DateTimeFormat().resolvedOptions().timeZone as string | undefined;
  if (name !== undefined && name !== "Etc/Unknown") return name;
  // A TZ such as `EST5` has no name. Nor has a misspelt one, which Node takes for UTC without a word.
  const ahead = -new Date().getTimezoneOffset();
  return `local time, now UTC${ahead < 0 ? "-" : "+"}${clock(Math.abs(ahead))}`;
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}
