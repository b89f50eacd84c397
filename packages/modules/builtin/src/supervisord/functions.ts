import { arg, type Context, complaintOf, defineFunction, isFile, readTextFile } from '@saltern/kit';
import { type Loose, splitWords, UserError } from '@saltern/values';
import * as z from 'zod';
import { control, groupOf, type Place, placeArgs, processArg, readProcesses, statusText } from './control.ts';

async function say(context: Context, place: Place, ...words: string[]): Promise<string> {
  const result = await control(context, place, ...words);
  if (result.status === 0) return result.stdout.trimEnd();
  context.setExitStatus(1);
  const text = result.stdout.trimEnd() || complaintOf(result);
  return text.includes('ERROR') ? text : `ERROR: ${text}`;
}

const switching = (verb: string, doc: string) =>
  defineFunction({
    doc: `${doc} a program, a group or \`all\`, and returns supervisorctl's words.`,
    examples: [`salt web1 supervisord.${verb} worker`],
    args: z.object({ name: processArg.default('all'), ...placeArgs }),
    run: (args, context) => say(context, args, verb, args.name),
  });

const ofGroup = (verb: string, doc: string) =>
  defineFunction({
    doc,
    args: z.object({ name: processArg, ...placeArgs }),
    run: (args, context) => say(context, args, verb, groupOf(args.name)),
  });

const someOrAll = z.object({ name: processArg.optional(), ...placeArgs });

function optionValue(text: string): Loose {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
}

export const functions = {
  start: switching('start', 'Starts'),
  stop: switching('stop', 'Stops'),
  restart: switching('restart', 'Restarts'),
  add: {
    ...ofGroup('add', 'Takes on a program or group that `supervisord.reread` has found.'),
    examples: ['salt web1 supervisord.add worker'],
  },
  remove: ofGroup('remove', 'Drops a program or group that is stopped.'),
  reread: defineFunction({
    doc: 'Has the daemon read its config, and returns what differs. No program is touched.',
    examples: ['salt web1 supervisord.reread'],
    args: z.object(placeArgs),
    run: (args, context) => say(context, args, 'reread'),
  }),
  update: defineFunction({
    doc: 'Has the daemon read its config, and add, remove and restart what differs.',
    examples: ['salt web1 supervisord.update'],
    args: z.object({ ...placeArgs, name: processArg.optional() }),
    run: (args, context) => say(context, args, 'update', ...(args.name ? [groupOf(args.name)] : [])),
  }),
  status: defineFunction({
    doc: "Returns each program's `state` and `reason`.",
    examples: ['salt web1 supervisord.status'],
    args: someOrAll,
    run: async (args, context) => Object.fromEntries(await readProcesses(context, args, args.name)),
  }),
  status_raw: defineFunction({
    doc: 'Returns the text of `supervisorctl status`.',
    args: someOrAll,
    run: (args, context) => statusText(context, args, args.name),
  }),
  status_bool: defineFunction({
    doc: 'Returns whether the daemon has a program.',
    args: z.object({
      name: processArg,
      expected_state: arg.text.optional().describe('It must also be in this state, such as `RUNNING`.'),
      ...placeArgs,
    }),
    async run(args, context) {
      const state = (await readProcesses(context, args)).get(args.name)?.state;
      return state !== undefined && state === (args.expected_state ?? state);
    },
  }),
  custom: defineFunction({
    doc: 'Runs any command of supervisorctl, and returns its words.',
    examples: ["salt web1 supervisord.custom 'tail worker stderr'"],
    args: z.object({ command: arg.text.describe('The command, with its arguments.'), ...placeArgs }),
    run: (args, context) => say(context, args, splitWords(args.command).join(' ')),
  }),
  options: defineFunction({
    doc: "Returns the options of a program's section in a config file.",
    args: z.object({ name: arg.text.describe('The program.'), conf_file: placeArgs.conf_file }),
    run({ name, conf_file }, { host: { files } }) {
      const usual = ['/etc/supervisor/supervisord.conf', '/etc/supervisord.conf'];
      const path = conf_file ?? usual.find((one) => isFile(files, one));
      if (path === undefined) throw new UserError('No suitable config file found');
      const sections = readTextFile(files, path).body.split(/^(?=\[)/m);
      const section = sections.find((one) => one.startsWith(`[program:${name}]`));
      if (section === undefined) throw new UserError(`Process '${name}' not found`);
      const options = [...section.matchAll(/^(\w+)[ \t]*[=:](.*(?:\r?\n[ \t]+\S.*)*)/gm)];
      const bare = (text: string): string =>
        text
          .replace(/\s[;#].*/g, '')
          .replace(/\s*\n\s*/g, '\n')
          .trim();
      return Object.fromEntries(options.map(([, key = '', text = '']) => [key.toLowerCase(), optionValue(bare(text))]));
    },
  }),
};
