import { arg, defineFunction, defineState, defineStepFunction, planned, type ReadContext, settled } from '@saltern/kit';
import { isMapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { asMapping, type Config, numberOrText, readConfig, type Setting, setting, settingOf } from './config.ts';

const conf_file = arg.text.default('/etc/logrotate.conf').describe('The main config file.');
const key = arg.text.describe("A global directive, or the path of a block's log.");
const setArgs = {
  key,
  value: arg
    .of('text', 'integer', 'boolean')
    .describe("The global directive's value, or the name of a directive of the block."),
  setting: arg
    .of('text', 'integer', 'boolean')
    .optional()
    .describe("The value of the block's directive. True is none, and False removes it."),
  conf_file,
};

const asSetting = (value: Value): Setting =>
  typeof value === 'boolean'
    ? value
    : value !== null &&
      value !== '' &&
      numberOrText(
        str(value)
          .trim()
          .replace(/\s*\n\s*/g, '\n'),
      );

function wishOf(args: z.output<z.ZodObject<typeof setArgs>>): [log: string | undefined, name: string, value: Setting] {
  if (args.setting === undefined || args.setting === null) return [undefined, args.key, asSetting(args.value)];
  return [args.key, str(args.value), asSetting(args.setting)];
}

const noFile = ({ main }: Config): string | undefined => (main.bytes ? undefined : `${main.path} does not exist`);

function existing({ host }: ReadContext, path: string): Config {
  const config = readConfig(host.files, path);
  const complaint = noFile(config);
  if (complaint) throw new UserError(complaint);
  return config;
}

export const functions = {
  show_conf: defineFunction({
    doc: 'Returns the global directives and the blocks, with those of included files.',
    examples: ['salt web1 logrotate.show_conf'],
    args: z.object({ conf_file }),
    run: (args, context) => asMapping(existing(context, args.conf_file)),
  }),
  get: defineFunction({
    doc: 'Returns a global directive, a block or one of its directives, or else False.',
    examples: ['salt web1 logrotate.get /var/log/wtmp rotate'],
    args: z.object({ key, value: arg.text.optional().describe('A directive of the block.'), conf_file }),
    run(args, context) {
      const found = asMapping(existing(context, args.conf_file)).get(args.key) ?? false;
      return args.value && isMapping(found) ? (found.get(args.value) ?? false) : found;
    },
  }),
  set: defineStepFunction({
    doc: 'Sets a global directive, or one of a block.',
    examples: ['salt web1 logrotate.set /var/log/wtmp rotate 2'],
    args: z.object(setArgs),
    steps: (args, context) => setting(existing(context, args.conf_file), ...wishOf(args)),
  }),
};

export const states = {
  set: defineState({
    doc:
      'Ensures that a global directive of logrotate, or one of a block, has a value.\n\n' +
      'Without `setting`, `key` is a global directive and `value` its value. With it, `key` is a log and ' +
      '`value` the name of a directive. True sets a directive that takes no value, and False removes one. ' +
      '`0` is a value.\n\n' +
      "Only that directive's lines change, in the file that has them. `daily` replaces `weekly`, and " +
      '`compress` replaces `nocompress`. If a block names several logs, the change applies to all of them.',
    examples: ['keep eight:\n  logrotate.set:\n    - key: rotate\n    - value: 8'],
    undoable: 'yes',
    args: z.object({ name: arg.text.describe('Any name.'), ...setArgs }),
    inspect: (args, { host }) => readConfig(host.files, args.conf_file),
    plan(args, config) {
      const [log, name, value] = wishOf(args);
      const [old, steps] = [settingOf(config, log, name), setting(config, log, name, value)];
      const subject = `${log === undefined ? '' : `block '${log}' `}command '${name}'`;
      const title = subject.replace(/^./, (first) => first.toUpperCase());
      if (old === value) return settled(`${title} already has value: ${str(value)}`);
      return planned(steps, {
        would: `${title} will be set to value: ${str(value)}`,
        did: `Set ${subject} value: ${str(value)}`,
        changes: { old, new: value },
        unmet: noFile(config),
      });
    },
  }),
};
