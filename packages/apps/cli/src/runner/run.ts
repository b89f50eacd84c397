import { arg, bindArguments } from '@saltern/arguments';
import { type Call, currentUser, MasterSocket, type SocketOptions } from '@saltern/client';
import { toJson } from '@saltern/codecs';
import { loadMasterConfig } from '@saltern/config';
import { parseFunctionArguments } from '@saltern/jobs';
import { loadMaster } from '@saltern/master';
import { objectionTo } from '@saltern/registry';
import { compileGlobOrRegex } from '@saltern/text';
import { isMapping, UserError } from '@saltern/values';
import type { Command } from 'commander';
import * as z from 'zod';
import { askMaster } from '../ask-master.ts';
import {
  type CommonFlags,
  configSource,
  createCommand,
  ONE_DOC_AT_A_TIME,
  openOperatorLog,
  parseCommand,
} from '../flags/command.ts';
import { addHelpSection } from '../flags/help.ts';
import { addNoParseFlag } from '../flags/no-parse.ts';
import { addOutputFlags, type OutputFlags, outputOverrides } from '../flags/output.ts';
import { createPrinter, type Printer } from '../output/printer.ts';
import { disarm, writeError, writeOut } from '../output/streams.ts';
import { seconds } from '../salt/flags.ts';
import { followJob } from '../salt/follow.ts';
import { addLoginFlags, type LoginFlags, loginOf } from '../salt/login.ts';

type RunnerFlags = CommonFlags &
  OutputFlags &
  LoginFlags & { readonly async?: true; readonly doc?: true; readonly noParse?: string[]; readonly timeout?: number };

const ASYNC_NOTICE =
  'Running in asynchronous mode. Results of this execution may be collected by attaching to the master event bus or by examination of the master job cache, if configured. This execution is running under tag';

/** These go on printing, and so run in the command and not in the master. */
export const STREAMING_RUNNERS = {
  'state.event': {
    doc: "Prints the master's events as they happen: the tag, a tab, and the data as JSON.",
    examples: ["salt-run state.event 'salt/job/*/ret/*' pretty=True"],
    args: z.object({
      tagmatch: arg.text.default('*').describe('Only events whose tag fits this glob or regular expression.'),
      count: arg.integer.default(-1).describe('End after this many.'),
      quiet: arg.flag.default(false).describe('Print nothing; only wait.'),
      sock_dir: arg.text.optional().describe("The master's `sock_dir`, if not that of the config."),
      pretty: arg.flag.default(false).describe('Indent the data.'),
      node: z
        .literal('master', 'must be master')
        .default('master')
        .meta({ type: 'text' })
        .describe("Only `master`: a minion's events go to the master's bus."),
    }),
  },
  'batch.watch': {
    doc: 'Follows a job as `salt` does, from its start to its end.',
    examples: ['salt-run batch.watch 20260307091502123000'],
    args: z.object({ jid: arg.text.describe("The job's id.") }),
  },
};

function argumentsOf<Name extends keyof typeof STREAMING_RUNNERS>(name: Name, { args, kwargs }: Call) {
  return bindArguments(STREAMING_RUNNERS[name], args, kwargs) as z.output<(typeof STREAMING_RUNNERS)[Name]['args']>;
}

async function printEvents(sockDir: string, login: SocketOptions, call: Call): Promise<number> {
  const { tagmatch, count, quiet, pretty, sock_dir = sockDir } = argumentsOf('state.event', call);
  const matches = compileGlobOrRegex(tagmatch);
  let seen = 0;
  for await (const { tag, data } of new MasterSocket(sock_dir, login).stream('events', {})) {
    if (!matches(tag)) continue;
    const isRead = quiet || writeOut(`${disarm(tag)}\t${toJson(data, pretty ? { indent: 4, sortKeys: true } : {})}\n`);
    if (!isRead || ++seen === count) break;
  }
  return 0;
}

async function printAudit(socket: MasterSocket, { args, kwargs }: Call): Promise<number> {
  if (args.length > 0) throw new UserError('audit.export takes only keywords', { hint: 'Such as: since=30d' });
  for await (const { lines } of socket.stream('exportAudit', { filter: kwargs, user: currentUser() }))
    if (!writeOut(lines)) break;
  return 0;
}

async function printDocs(prefix: string, printer: Printer): Promise<number> {
  const { RUNNERS, docsOf } = await loadMaster();
  const runners = [...RUNNERS, ...Object.entries(STREAMING_RUNNERS)].filter(([name]) => name.startsWith(prefix));
  printer.print(docsOf(runners));
  return runners.length > 0 ? 0 : 1;
}

export function runnerCommand(): Command {
  const command = createCommand('salt-run', 'Runs a runner on the master.')
    .argument('[runner]', 'Such as jobs.list_jobs; without one, all are listed')
    .argument('[arguments...]', 'Positional ones, and name=value')
    .option('--async', "Print the run's tag and leave it to the master")
    .option('-d, --doc', 'Describe the runners whose names start with the one given')
    .option('-t, --timeout <time>', 'How long the manage runners wait for minions that are signing in', seconds);
  addHelpSection(
    command,
    'Without a master',
    'While the master is down, the runners that need no minion work on its store directly. Among them are ' +
      'those of cache, pillar and saltclass, most of jobs, and secret.seal.',
  );
  addHelpSection(
    command,
    'Large results',
    'Returns are kept compressed and printed a few at a time by the outputters nested, highstate, json, ' +
      'yaml, txt and raw. Other outputters need memory for all of them.\n\n' +
      "Past 8 MiB of returns, the runner's ret event has a line that starts with VALUE_TRIMMED in their " +
      'place. With --async, or from a reactor or a schedule, so has the stored result past 32 MiB, and a ' +
      'minion that calls the runner gets an error. The job itself keeps its returns.',
  );
  addHelpSection(command, 'Exit status', {
    '0': 'The runner succeeded',
    '1': 'It failed. Some runners have a status of their own: batch.watch and plan.apply exit as salt does',
    '2': 'A flag was wrong',
  });
  return addNoParseFlag(addOutputFlags(addLoginFlags(command)));
}

export async function run(argv: string[]): Promise<number> {
  const command = runnerCommand();
  const { flags, operands } = parseCommand<RunnerFlags>(command, argv);
  if (flags.doc && operands.length > 1) command.error(ONE_DOC_AT_A_TIME);
  const config = loadMasterConfig(configSource(flags, outputOverrides(flags)));
  const log = openOperatorLog(config, flags);
  const printer = await createPrinter(config.settings, log);
  const [fun, ...words] = operands;
  if (fun === undefined || flags.doc) return printDocs(fun ?? '', printer);

  const call = { fun, ...parseFunctionArguments(fun, words, flags.noParse) };
  const { sock_dir, output = 'highstate' } = config.settings;
  const login = await loginOf(flags, config.settings);
  const socket = new MasterSocket(sock_dir, login);
  const objection = objectionTo('runners', fun, config.settings);
  if (objection) throw new UserError(`'${fun}' is not available.`, { hint: objection });
  if (flags.async && Object.hasOwn(STREAMING_RUNNERS, fun))
    throw new UserError(`${fun} only prints, so it takes no --async`);
  if (fun === 'state.event') return printEvents(sock_dir, login, call);
  if (fun === 'audit.export' && !flags.async) return printAudit(socket, call);
  if (fun === 'batch.watch') return followJob(socket, argumentsOf(fun, call).jid, printer, {});
  const asked = { ...call, user: currentUser(), timeoutSeconds: flags.timeout };
  if (flags.async) {
    const { tag } = await socket.ask('run', { ...asked, kind: 'runner', isAsync: true });
    writeError(`${ASYNC_NOTICE} ${tag}\n`);
    return 0;
  }
  const [{ value = null, outputter, retcode = 1 } = {}] = await askMaster(config, log, 'runner', asked, login);
  if (fun === 'survey.diff' && Array.isArray(value) && config.settings.output === undefined)
    writeOut(disarm(await (await import('./survey-report.ts')).surveyReport(value.filter(isMapping))));
  // An orchestration's states are shown alone, unless a format for programs was asked for.
  const isWrapped = outputter === 'highstate' && output === 'highstate' && isMapping(value) && value.has('retcode');
  printer.print((isWrapped ? value.get('data') : undefined) ?? value, outputter);
  return retcode;
}
