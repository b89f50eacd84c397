import { arg, defineFact, linesOf, type ReadOnlyHost, readTextFile, type Step, type Steps, step } from '@saltern/kit';
import { str } from '@saltern/values';

export type Mode = 'Enforcing' | 'Permissive' | 'Disabled';

const MODES: [RegExp, Mode][] = [
  [/^(enforc(e|ed|ing)|1|on|true)$/i, 'Enforcing'],
  [/^(permissive|0|off|false)$/i, 'Permissive'],
  [/^disabled?$/i, 'Disabled'],
];
const modeOf = (text: string): Mode | undefined => MODES.find(([pattern]) => pattern.test(text))?.[1];

export const modeArg = arg.value
  .refine((given) => modeOf(str(given)) !== undefined, 'must be enforcing, permissive or disabled')
  .transform((given) => modeOf(str(given)) as Mode)
  .meta({ type: 'text' })
  .describe('`enforcing`, `permissive` or `disabled`.');

const SETTING = /^\s*SELINUX=["']?(\w*)/;

export function readModes({ files }: ReadOnlyHost) {
  const enforce = files.read('/sys/fs/selinux/enforce')?.toString().trim();
  const file = readTextFile(files, '/etc/selinux/config');
  const stated = file.lines.flatMap(({ text }) => SETTING.exec(text)?.[1] ?? [])[0];
  return { running: modeOf(enforce ?? 'disabled') ?? 'Enforcing', configured: modeOf(stated ?? ''), file };
}

/** A running kernel can neither start nor stop SELinux. */
export const nearestMode = (running: Mode, wanted: Mode): Mode =>
  running === 'Disabled' ? running : wanted === 'Disabled' ? 'Permissive' : wanted;

export function setMode({ running, configured, file }: ReturnType<typeof readModes>, wanted: Mode): Steps {
  const line = `SELINUX=${wanted.toLowerCase()}`;
  const lines = file.lines.map((one) => (SETTING.test(one.text) ? line : one));
  const isUnneeded = file.bytes === undefined && running === 'Disabled';
  return [
    nearestMode(running, wanted) !== running && step.run(['setenforce', wanted === 'Enforcing' ? '1' : '0']),
    configured !== wanted && !isUnneeded && step.edit(file, lines.includes(line) ? lines : [...lines, line]),
  ];
}

export const booleans = defineFact({
  command: () => ['semanage', 'boolean', '--list', '--noheading'],
  parse: (output) =>
    new Map(
      Array.from(
        output.matchAll(/^(\S+) +\((on|off) *, *(on|off)\) *(.*)$/gm),
        ([, name = '', State, Default, Description]) => [name, { State, Default, Description }],
      ),
    ),
});

export const onOrOff = (value: boolean): string => (value ? 'on' : 'off');

export const setBooleans = (pairs: readonly (readonly [string, boolean])[], persist: boolean): Step =>
  step.run(['setsebool', ...(persist ? ['-P'] : []), ...pairs.map(([name, value]) => `${name}=${onOrOff(value)}`)]);

/** semodule has listed no versions since 2.4. */
export const policyModules = defineFact({
  command: () => ['semodule', '--list-modules=full'],
  parse: (output) =>
    new Map(
      linesOf(output)
        .map((line) => line.trim().split(/\s+/))
        .filter(([priority = '']) => /^\d+$/.test(priority))
        .map(([, name = '', , flag]) => [name, { Enabled: flag !== 'disabled', Version: null }]),
    ),
});

export const semodule = (action: 'install' | 'remove' | 'enable' | 'disable', subject: string): Step =>
  step.run(['semodule', `--${action}=${subject}`]);

export const enabledArg = arg.value
  .transform((given) => str(given).toLowerCase())
  .refine((text) => /^(enabled|1|on|yes|true|disabled|0|off|no|false)$/.test(text), 'must be enabled or disabled')
  .transform((text) => /^(enabled|1|on|yes|true)$/.test(text))
  .meta({ type: 'text' })
  .describe('`enabled` or `disabled`.');

/** A download would come with nothing to verify it by. */
export const moduleFileArg = arg.text
  .refine((text) => !/^https?:/i.test(text), 'must be a path or a salt:// address')
  .describe("The module's file, on the minion or in the tree.");
