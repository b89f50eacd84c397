import {
  arg,
  defineFunction,
  defineState,
  type FileReader,
  ifFails,
  isDirectory,
  isFile,
  itemsReversal,
  linesOf,
  type Plan,
  perform,
  planned,
  queryOrFail,
  type ReadContext,
  readTextFile,
  type Step,
  settled,
  step,
} from '@saltern/kit';
import { str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';

const name = arg.text
  .refine((key) => /^\w[\w@:+-]*([./][\w@:+-]+)*$/.test(key), 'must be the name of a key, such as vm.swappiness')
  .describe('The key, such as vm.swappiness.');
const value = arg
  .of('text', 'number')
  .refine(
    (given) => given !== null && typeof given !== 'boolean' && !/[\r\n\0]/.test(str(given)),
    'must be a number or one line of text',
  )
  .describe('The value, as the kernel prints it. Another spelling is set again on every run.');
const config = arg.text
  .optional()
  .describe('The file that keeps the value over a restart. See `sysctl.default_config`.');

/** In a dotted key, a slash stands for a dot that is part of a name, as in `net.ipv4.conf.eth0/10.forwarding`. */
function pathOf(key: string): string {
  const isDotted = /^[^/]*\./.test(key);
  return `/proc/sys/${isDotted ? key.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.')) : key}`;
}

const canonical = (text: string | undefined): string | undefined => text?.trim().replace(/\s+/g, ' ');

const runningValue = (files: FileReader, key: string): string | undefined =>
  files.mayAccess(pathOf(key), 'read') && !isDirectory(files, pathOf(key))
    ? files.read(pathOf(key))?.toString().trim()
    : undefined;

const defaultConfig = (files: FileReader): string =>
  isDirectory(files, '/run/systemd/system') ? '/etc/sysctl.d/99-salt.conf' : '/etc/sysctl.conf';

function parseSetting(line: string): [string, string] | undefined {
  const [, key, setting] = /^\s*-?([^\s#;=]+)\s*=(.*)$/.exec(line) ?? [];
  return key === undefined ? undefined : [key, (setting as string).trim()];
}

const missing = (files: FileReader, key: string): string | undefined =>
  isFile(files, pathOf(key)) ? undefined : `sysctl ${key} does not exist`;

const assign = (key: string, wanted: string): Step => step.write(pathOf(key), `${wanted}\n`);

type Setting = Readonly<{ name: string; value: Value; config?: string }>;
type Facts = ReturnType<typeof inspect>;

const inspect = (setting: Setting, { host: { files } }: ReadContext) => ({
  file: readTextFile(files, setting.config ?? defaultConfig(files)),
  running: runningValue(files, setting.name),
  lack: missing(files, setting.name),
});

function planSetting({ name: key, value: given }: Setting, { file, running, lack }: Facts): Plan<Step> {
  const wanted = str(given);
  const storedIn = (text: string): string | undefined => {
    const [own, stored] = parseSetting(text) ?? [];
    return own !== undefined && pathOf(own) === pathOf(key) ? stored : undefined;
  };
  const isWrong = (text: string): boolean => canonical(storedIn(text) ?? wanted) !== canonical(wanted);
  const isStored = file.lines.some(({ text }) => storedIn(text) !== undefined);
  const isRunning = canonical(running) === canonical(wanted);
  const [line, say] = [`${key} = ${wanted}`, `Failed to set ${key} to ${wanted}`];
  const lines = isStored ? file.lines.map((old) => (isWrong(old.text) ? line : old)) : [...file.lines, line];
  if (isRunning && !lines.includes(line)) return settled(`Sysctl value ${line} is already set`);
  const option = `Sysctl option ${key} ${isStored ? 'would be' : 'set to be'} changed to ${wanted}`;
  const unstored = `Sysctl value is currently set on the running system but not in a config file. ${option} in config file.`;
  // The kernel comes first, so that a value that it refuses is not stored.
  return planned([!isRunning && ifFails(assign(key, wanted), { say }), step.edit(file, lines)], {
    would: isRunning && !isStored ? unstored : option,
    did: `Updated sysctl value ${line}`,
    unmet: lack && `${say}: ${lack}`,
    changes: { [key]: given },
    preview: {},
  });
}

export const states = {
  present: defineState({
    doc:
      'Sets a kernel parameter, now and in a config file.\n\n' +
      'The kernel gets it first, so a value that it refuses is not stored. It is tested against files on a tmpfs.',
    examples: ['vm.swappiness:\n  sysctl.present:\n    - value: 10'],
    args: z.object({ name, value, config }),
    inspect,
    plan: planSetting,
    reversal: itemsReversal<Setting>({
      read({ name: key }, { host }) {
        const running = runningValue(host.files, key);
        return running === undefined ? {} : { [key]: running };
      },
      put: (due, _, context) =>
        perform(
          context,
          due.map(({ key, was }) => was !== undefined && assign(key, was)),
        ),
    }),
  }),
};

export const functions = {
  get: defineFunction({
    doc: 'The value of a kernel parameter.',
    examples: ["salt '*' sysctl.get vm.swappiness"],
    args: z.object({ name }),
    run(args, { host }) {
      const running = runningValue(host.files, args.name);
      if (running === undefined) throw new UserError(`sysctl ${args.name} does not exist`);
      return running;
    },
  }),
  show: defineFunction({
    doc: 'All kernel parameters.',
    examples: ["salt '*' sysctl.show"],
    args: z.object({ config_file: arg.text.optional().describe('List those in this file instead.') }),
    async run({ config_file }, { host }) {
      const text = config_file
        ? readTextFile(host.files, config_file).body
        : await queryOrFail(host.commands, ['sysctl', '-a']);
      const settings = linesOf(text).map((line) => parseSetting(line.trimEnd()));
      return new Map(settings.filter((pair) => pair !== undefined));
    },
  }),
  assign: defineFunction({
    doc: 'Sets a kernel parameter until the next restart.',
    examples: ["salt '*' sysctl.assign vm.swappiness 10"],
    args: z.object({ name, value }),
    async run(args, context) {
      const lack = missing(context.host.files, args.name);
      if (lack) throw new UserError(lack);
      await perform(context, [assign(args.name, str(args.value))]);
      return { [args.name]: str(args.value) };
    },
  }),
  persist: defineFunction({
    doc: 'Sets a kernel parameter, now and in a config file. Returns `Updated` or `Already set`.',
    examples: ["salt '*' sysctl.persist vm.swappiness 10"],
    args: z.object({ name, value, config }),
    async run(args, context) {
      const { steps, unmet } = planSetting(args, inspect(args, context));
      if (unmet) throw new UserError(unmet);
      await perform(context, steps);
      return steps.length > 0 ? 'Updated' : 'Already set';
    },
  }),
  default_config: defineFunction({
    doc: 'Where values are kept: /etc/sysctl.d/99-salt.conf under systemd, and else /etc/sysctl.conf.',
    run: (_, { host }) => defaultConfig(host.files),
  }),
};
