// What the author did to a client object, kept so that its replacement can be treated the same.
import { callMethod } from "./client.ts";

/** A method with its arguments or, if `assigned`, a property with its value. */
export interface ClientSetting {
  readonly member: string;
  readonly args: unknown[];
  readonly assigned?: boolean;
}

export const SETTING_METHODS =
  /^(on|once|off|(add|prepend|remove)\w*Listeners?|setMaxListeners|setTypeParser|defineCommand)$/;

const isOnceListener = ({ member, args }: ClientSetting): boolean =>
  /^once|Once/.test(member) || "once" in Object(args[2]);
const isListenerSetting = ({ member, assigned }: ClientSetting): boolean =>
  !assigned && !/^(set|define)/.test(member);

/** A `once` listener belongs to one connection: this one or, if it is lost, the next. */
export function addSetting(settings: Set<ClientSetting>, setting: ClientSetting, isLost: boolean): void {
  const { member, args, assigned } = setting;
  const removes = !assigned && /^(off|remove)/.test(member);
  for (const earlier of settings) {
    const isRemoved =
      removes && isListenerSetting(earlier) && args.slice(0, 2).every((arg, i) => arg === earlier.args[i]);
    if (isRemoved || (assigned && earlier.member === member)) settings.delete(earlier);
  }
  if (!removes && args.length > 0 && (isLost || !isOnceListener(setting))) settings.add(setting);
}

export function applySettings(settings: Set<ClientSetting>, client: object): void {
  for (const setting of settings) {
    if (setting.assigned) Reflect.set(client, setting.member, setting.args[0]);
    else callMethod(client, setting.member, ...setting.args);
    if (isOnceListener(setting)) settings.delete(setting);
  }
}

/** A client that is given up still emits events as it closes. The author's listeners must not get them. */
export function removeListeners(settings: Set<ClientSetting>, client: object): void {
  for (const { member, args } of [...settings].filter(isListenerSetting))
    callMethod(client, member === "addEventListener" ? "removeEventListener" : "off", ...args);
}
