import { loadMinionConfig } from '@saltern/config';
import { type FunctionArguments, parseFunctionArguments } from '@saltern/jobs';
import { type Outcome, openMinion } from '@saltern/minion';
import { isMapping, mapping, str, type Value } from '@saltern/values';
import { withPipedWords } from '../flags/args-stdin.ts';
import { configSource, ONE_DOC_AT_A_TIME, openLog, parseCommand } from '../flags/command.ts';
import { createPrinter, type Printer } from '../output/printer.ts';
import { writeError, writeOut } from '../output/streams.ts';
import { wholeConfig } from '../whole-config.ts';
import { type CallFlags, callCommand, callOverrides } from './flags.ts';

interface Call extends FunctionArguments {
  readonly fun: string;
  /** The arguments as they were typed. */
  readonly words: readonly string[];
}

const UNKNOWN_FUNCTION = 255;

function readCommandLine(argv: readonly string[]): { flags: CallFlags; call: Call } {
  const command = callCommand();
  const { flags, operands } = parseCommand<CallFlags>(command, withPipedWords(argv));
  if (flags.doc && operands.length > 1) command.error(ONE_DOC_AT_A_TIME);
  if (flags.doc) operands.unshift('sys.doc');
  else if (flags.grains) operands.unshift('grains.items');
  const [fun = command.error('error: name a function, such as test.ping. --help lists the options.'), ...words] =
    operands;
  return { flags, call: { fun, words, ...parseFunctionArguments(fun, words, flags.noParse) } };
}

function withMetadata({ fun, words }: Call, { value, retcode }: Outcome, id: string, jid: string): Value {
  return mapping({ fun, fun_args: words, id, jid, retcode, return: value });
}

function printDocs(docs: Value, { style }: Printer): void {
  for (const [name, text] of isMapping(docs) ? docs : []) writeOut(`${style.show(name)}:\n${style.show(text)}\n\n`);
}

export async function run(argv: string[]): Promise<number> {
  const { flags, call } = readCommandLine(argv);
  const config = await wholeConfig(loadMinionConfig, configSource(flags, callOverrides(flags)));
  const log = openLog(config, flags.logFile);
  if ((flags.fileRoot || flags.pillarRoot) && config.settings.file_client !== 'local') {
    log.warn("Without --local, the master's trees are used and not --file-root or --pillar-root");
  }
  const printer = await createPrinter(config.settings, log);
  if (config.settings.user !== undefined) (await import('../become-user.ts')).becomeUser(config.settings);
  const minion = await openMinion(config, log);
  let recorded: Promise<void> | undefined;
  let ended: Parameters<typeof minion.record>[0] | undefined;
  try {
    const jid = minion.newJid();
    const outcome = await minion.run(call, jid);
    // A call with a slip in its name or arguments did nothing, and nothing says which of those is secret.
    const hasRun = outcome.fault !== 'unavailable' && outcome.fault !== 'arguments';
    if (hasRun) ended = { jid, call, outcome };
    if (ended && !config.settings.no_return_event) recorded = minion.record(ended);
    if (outcome.fault) {
      writeError(`${str(outcome.value)}\n`);
      return outcome.fault === 'unavailable' ? UNKNOWN_FUNCTION : 1;
    }
    if (flags.doc) printDocs(outcome.value, printer);
    else if (flags.metadata) printer.print(mapping({ local: withMetadata(call, outcome, config.settings.id, jid) }));
    else printer.print(mapping({ local: outcome.value }), outcome.outputter);
    return flags.retcodePassthrough ? exitStatusOf(outcome.retcode) : Number(outcome.retcode !== 0);
  } finally {
    await recorded;
    if (ended) await minion.sendToReturners(ended);
    await minion.close();
  }
}

/** A process has eight bits for its status, and a failure must not wrap round to success. */
const exitStatusOf = (retcode: number): number => (retcode === 0 ? 0 : retcode & 0xff || 1);
