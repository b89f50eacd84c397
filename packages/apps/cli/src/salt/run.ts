import { currentUser, type JobRequest, MasterSocket } from '@saltern/client';
import { loadMasterConfig } from '@saltern/config';
import { parseArgumentValue, returnerNames, returnerOptionsOf } from '@saltern/jobs';
import { isMapping, UserError } from '@saltern/values';
import { withPipedWords } from '../flags/args-stdin.ts';
import { configSource, openOperatorLog, parseCommand } from '../flags/command.ts';
import { outputOverrides } from '../flags/output.ts';
import { targetingOf } from '../flags/target.ts';
import { createPrinter } from '../output/printer.ts';
import { writeOut } from '../output/streams.ts';
import { callsOf } from './calls.ts';
import { rolloutOptionsOf, type SaltFlags, saltCommand } from './flags.ts';
import { followJob, reportLeftOut, reportNoMatch } from './follow.ts';
import { loginOf } from './login.ts';

async function submitAlone(socket: MasterSocket, job: JobRequest): Promise<number> {
  const accepted = await socket.ask('submit', { job, watch: false });
  if (accepted.type === 'accepted') reportLeftOut(accepted);
  if (accepted.type !== 'accepted' || accepted.jid === undefined) return reportNoMatch();
  writeOut(`Executed command with job ID: ${accepted.jid}\n`);
  return 0;
}

export async function run(argv: string[]): Promise<number> {
  const command = saltCommand();
  const { flags, operands } = parseCommand<SaltFlags>(command, withPipedWords(argv));
  if (flags.doc)
    operands.splice(
      0,
      operands.length,
      operands.length > 1 ? (operands[0] as string) : '*',
      'sys.doc',
      ...operands.slice(-1),
    );
  const [
    target = command.error("error: name a target and a function, as in: salt '*' test.ping"),
    functions,
    ...words
  ] = operands;
  const config = loadMasterConfig(configSource(flags, outputOverrides(flags)));
  const { settings } = config;
  const log = openOperatorLog(config, flags);
  const printer = await createPrinter(settings, log);
  if (
    [flags.batch, flags.batchPer, flags.batchSafeLimit].every((given) => given === undefined) &&
    !settings.batch_safe_limit
  ) {
    if (flags.failhard) log.warn('--failhard has no effect without -b');
    if (flags.batchWait !== undefined) log.warn('--batch-wait has no effect without -b');
  }
  const socket = new MasterSocket(settings.sock_dir, await loginOf(flags, settings));
  const targeting = targetingOf(flags, target);
  if (flags.previewTarget) {
    const matched = await socket.ask('match', targeting);
    reportLeftOut(matched);
    printer.print([...matched.minions]);
    return 0;
  }

  const returnKwargs = flags.return_kwargs === undefined ? new Map() : parseArgumentValue(flags.return_kwargs);
  if (!isMapping(returnKwargs)) throw new UserError("--return_kwargs must be a mapping, such as '{level: LOG_ERR}'");
  const job: JobRequest = {
    ...targeting,
    ...callsOf(
      functions ?? command.error('error: name a function, such as test.ping'),
      words,
      flags.argsSeparator,
      flags.noParse,
    ),
    ...rolloutOptionsOf(flags),
    ...(flags.doc && { subset: 1 }),
    user: currentUser(),
    returners: returnerNames(flags.return),
    returnerOptions: returnerOptionsOf(flags.return_config, returnKwargs),
    metadata: flags.metadata === undefined ? undefined : parseArgumentValue(flags.metadata),
  };
  const display = { summary: settings.cli_summary, showJid: settings.show_jid, ...flags };
  const start = (asked: JobRequest): Promise<number> =>
    flags.async ? submitAlone(socket, asked) : followJob(socket, asked, printer, display);
  try {
    if (flags.confirm) return await (await import('./confirm.ts')).runIfConfirmed(socket, job, settings, start);
    return await start(job);
  } catch (error) {
    // Salt prints this one among the results, and scripts look for it there.
    if (!(error instanceof UserError && error.message.startsWith('Invalid batch data sent'))) throw error;
    writeOut(`${error.message}\n`);
    return 1;
  }
}
