import { constants } from 'node:os';
import type { Outcome } from '@saltern/check';
import { RULES, runTests } from '@saltern/tree-tests';
import { describeError, errorCode, UserError } from '@saltern/values';
import { writeCiReports } from '../check/ci-reports.ts';
import { parseCommand } from '../flags/command.ts';
import { disarm, writeError, writeOut } from '../output/streams.ts';
import { ownCommand } from '../own-command.ts';
import { DEFAULT_TIMEOUT_SECONDS, type TestFlags, testCommand } from './flags.ts';

const TOOL = 'saltern test';
const NOT_TESTED = 2;
const LABELS = { passed: 'ok  ', failed: 'FAIL', skipped: 'skip' };

const linesOf = ({ status, file, name, message }: Outcome): string =>
  `${LABELS[status]} ${file}: ${name}\n${message === undefined ? '' : `${message.replace(/^/gm, '     ')}\n`}`;

function summaryOf(outcomes: readonly Outcome[]): string {
  const counts = Object.keys(LABELS).map(
    (word) => `${outcomes.filter(({ status }) => status === word).length} ${word}`,
  );
  const isHidden = outcomes.some(({ message }) => message?.includes('<pillar'));
  return `\n${counts.join(', ')}\n${isHidden ? 'Values of the pillar are hidden; --show-pillar shows them.\n' : ''}`;
}

export async function run(argv: string[]): Promise<number> {
  const command = testCommand();
  const { flags, operands: paths } = parseCommand<TestFlags>(command, argv);
  const { configDir, fileRoot: fileRoots, pillarRoot: pillarRoots, name: names, showPillar, network, timeout } = flags;
  if (!flags.converge && (network || timeout)) command.error('error: --network and --timeout need --converge');
  const converge = flags.converge && {
    callCommand: ownCommand('call'),
    hasNetwork: network === true,
    timeoutSeconds: timeout ?? DEFAULT_TIMEOUT_SECONDS,
  };
  // By way of `exit`, so that the scratch folder is removed. A copy of the host ends with this process.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  const warn = (message: string): void => void writeError(disarm(`${TOOL}: ${message}\n`));
  const outcomes: Outcome[] = [];
  const attempt = async (work: () => unknown): Promise<boolean> => {
    try {
      await work();
      return true;
    } catch (error) {
      if (!(error instanceof UserError) && errorCode(error) === undefined) throw error;
      const [message, { file = '.', line }] = [describeError(error), (error as UserError).place ?? {}];
      warn(message);
      // Or a report would show only what had passed until then.
      outcomes.push({ status: 'failed', rule: 'setup', name: 'The tests can be run', file, line, message });
      return false;
    }
  };
  const hasRun = await attempt(async () => {
    for await (const outcome of runTests({
      configDir,
      fileRoots,
      pillarRoots,
      paths,
      names,
      showPillar,
      converge,
      warn,
    })) {
      outcomes.push(outcome);
      writeOut(disarm(linesOf(outcome)));
    }
    writeOut(summaryOf(outcomes));
  });
  const isReported = await attempt(() => writeCiReports(flags, { tool: TOOL, rules: RULES, outcomes }));
  return hasRun && isReported ? Number(outcomes.some(({ status }) => status === 'failed')) : NOT_TESTED;
}
