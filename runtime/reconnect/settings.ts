// What the author did to a client object, kept so that its replacement can be treated the same.

/** A method with its arguments or, if `assigned`, a property with its value. */
export interface Setting {
  readonly member: string;
  readonly args: unknown[];
  readonly assigned?: boolean;
}

type Members = Record<string, ((...args: unknown[]) => unknown) | undefined>;

export const SETTING_METHODS =
  /^(on|once|off|(add|prepend|remove)\w*Listeners?|setMaxListeners|setTypeParser)$/;

/** The settings after one more. A `once` belongs to one connection: this one or, if it is lost, the next. */
export function withSetting(settings: Setting[], setting: Setting, isLost: boolean): Setting[] {
  const { member, args, assigned } = setting;
  if (assigned) return [...settings.filter((earlier) => earlier.member !== member), setting];
  if (/^(off|remove)/.test(member)) {
    const isRemoved = (earlier: Setting): boolean =>
      isListener(earlier) && args.slice(0, 2).every((arg, index) => arg === earlier.args[index]);
    return settings.filter((earlier) => !isRemoved(earlier));
  }
  return isOnce(setting) && !isLost ? settings : [...settings, setting];
}

export function applySettings(settings: Setting[], client: object): void {
  for (const { member, args, assigned } of settings) {
    if (assigned) Reflect.set(client, member, args[0]);
    else (client as Members)[member]?.(...args);
  }
}

/** Keeps the last words of a client that is given up from reaching the author. */
export function removeListeners(settings: Setting[], client: object): void {
  for (const { member, args } of settings.filter(isListener)) {
    (client as Members)[member === "addEventListener" ? "removeEventListener" : "off"]?.(...args);
  }
}

export function isOnce({ member, args }: Setting): boolean {
  return /^once|Once/.test(member) || "once" in Object(args[2]);
}

function isListener({ member, assigned }: Setting): boolean {
  return !assigned && !member.startsWith("set");
}
