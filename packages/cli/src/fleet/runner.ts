import { type Call, currentUser, MasterSocket } from '@saltern/client';
import { loadMasterConfig } from '@saltern/config';
import { compileGlob, mapping, parseFunctionArguments, toJson } from '@saltern/data';
import { arg, bindArguments } from '@saltern/engine';
import { loadMaster } from '@saltern/master';
import type { Command } from 'commander';
import * as z from 'zod';
import { type CommonFlags, configSource, createCommand, openOperatorLog, parseCommand } from '../flags/command.ts';
import { addNoParseFlag } from '../flags/no-parse.ts';
import { addOutputFlags, type OutputFlags, outputOverrides } from '../flags/output.ts';
import { createPrinter, type Printer } from '../output/printer.ts';
import { disarm, writeOut } from '../output/streams.ts';
import { askMaster } from './ask-master.ts';
import { seconds } from './salt/flags.ts';
import { followJob } from './salt/follow.ts';

type RunnerFlags = CommonFlags &
  OutputFlags & { readonly doc?: true; readonly noParse?: string[]; readonly timeout?: number };

/** These go on printing, and so run in the command and not in the master. */
export const STREAMING_RUNNERS = {
  'state.event': {
    doc: "Prints the master's events as they happen: the tag, a tab, and the data as JSON.",
    args: z.object({
      tagmatch: arg.text.default('*').describe('Only events whose tag fits this pattern.'),
      count: arg.integer.default(-1).describe('End after this many.'),
      quiet: arg.flag.default(false).describe('Print nothing; only wait.'),
      pretty: arg.flag.default(false).describe('Indent the data.'),
    }),
  },
  'batch.watch': {
    doc: 'Follows a job as `salt` does, from its start to its end.',
    args: z.object({ jid: arg.text.describe("The job's id.") }),
  },
};

function argumentsOf<Name extends keyof typeof STREAMING_RUNNERS>(name: Name, { args, kwargs }: Call) {
  return bindArguments(STREAMING_RUNNERS[name], args, kwargs) as z.output<(typeof STREAMING_RUNNERS)[Name]['args']>;
}

async function printEvents(socket: MasterSocket, call: Call): Promise<number> {
  const { tagmatch, count, quiet, pretty } = argumentsOf('state.event', call);
  const matches = compileGlob(tagmatch);
  let seen = 0;
  for await (const { tag, data } of socket.stream('events', {})) {
    if (!matches(tag)) continue;
    const isRead = quiet || writeOut(`${disarm(tag)}\t${toJson(data, pretty ? { indent: 4, sortKeys: true } : {})}\n`);
    if (!isRead || ++seen === count) break;
  }
  return 0;
}

async function printDocs(prefix: string, printer: Printer): Promise<number> {
  const runners = [...(await loadMaster()).RUNNERS, ...Object.entries(STREAMING_RUNNERS)].filter(([name]) =>
    name.startsWith(prefix),
  );
  const text = ({ doc, args }: { doc: string; args: z.ZodObject }): string =>
    [doc, ...Object.entries(args.shape).map(([name, schema]) => `  ${name}: ${schema.description}`)].join('\n');
  printer.print(mapping(Object.fromEntries(runners.map(([name, runner]) => [name, text(runner)]))));
  return runners.length > 0 ? 0 : 1;
}

export function runnerCommand(): Command {
  const command = createCommand('salt-run', 'Runs a runner on the master.')
    .argument('[runner]', 'Such as jobs.list_jobs; without one, all are listed')
    .argument('[arguments...]', 'Positional ones, and name=value')
    .option('-d, --doc', 'Describe the runners whose names start with the one given')
    .option('-t, --timeout <time>', 'How long the manage runners wait for minions that are signing in', seconds);
  return addNoParseFlag(addOutputFlags(command));
}

export async function run(argv: string[]): Promise<number> {
  const { flags, operands } = parseCommand<RunnerFlags>(runnerCommand(), argv);
  const config = loadMasterConfig(configSource(flags, outputOverrides(flags)));
  const log = openOperatorLog(config, flags);
  const printer = createPrinter(config.settings, log);
  const [fun, ...words] = operands;
  if (fun === undefined || flags.doc) return printDocs(fun ?? '', printer);

  const call = { fun, ...parseFunctionArguments(fun, words, flags.noParse) };
  const socket = new MasterSocket(config.settings.sock_dir);
  if (fun === 'state.event') return printEvents(socket, call);
  if (fun === 'batch.watch') return followJob(socket, argumentsOf(fun, call).jid, printer, {});
  const [result] = await askMaster(config, log, 'runner', {
    ...call,
    user: currentUser(),
    timeoutSeconds: flags.timeout,
  });
  printer.print(result?.value ?? null, result?.outputter);
  return result?.retcode ?? 1;
}
