import { checkSetup, countOf, FINDING_KINDS, findingsReport, reportAsJson, reportAsText } from '@saltern/check';
import { describeError, errorCode, UserError } from '@saltern/values';
import { Option } from 'commander';
import { type CommonFlags, collect, createCommand, parseCommand } from '../flags/command.ts';
import { disarm, writeError, writeOut } from '../output/streams.ts';
import { type CiFlags, withCiFlags, writeCiReports } from './ci-reports.ts';

interface CheckFlags extends CommonFlags, CiFlags {
  readonly fileRoot?: string[];
  readonly pillarRoot?: string[];
  readonly borrowFrom?: string;
  readonly out: 'text' | 'json';
  readonly strict?: boolean;
  readonly undecided?: boolean;
}

const NOTHING_TO_CHECK = 2;

export async function run(argv: string[]): Promise<number> {
  const kinds = Object.entries(FINDING_KINDS).map(([kind, sentence]) => `  ${kind.padEnd(11)}${sentence}`);
  const command = createCommand(
    'saltern check',
    'Reports what a Salt setup would do differently under Saltern. It changes and runs nothing.',
  )
    .option('--file-root <folder>', "Check this state tree, in place of the config's; may be repeated", collect)
    .option('--pillar-root <folder>', 'The same for pillar', collect)
    .option('--borrow-from <path>', 'Check as if the setting borrow_from named this Salt')
    .addOption(new Option('--out <format>', 'Lines for people, or JSON').choices(['text', 'json']).default('text'))
    .option('--strict', 'Exit with 1 for warnings too')
    .option('--undecided', 'Also list what only a run can decide')
    .addHelpText('after', `\nKinds of finding:\n${kinds.join('\n')}`);
  const { flags } = parseCommand<CheckFlags>(withCiFlags(command), argv);
  const { fileRoot: fileRoots, pillarRoot: pillarRoots } = flags;
  const configDir =
    flags.configDir ?? ((fileRoots ?? pillarRoots) ? undefined : (process.env.SALT_CONFIG_DIR ?? '/etc/salt'));
  try {
    const findings = await checkSetup({ configDir, fileRoots, pillarRoots, borrowFrom: flags.borrowFrom });
    writeOut(flags.out === 'json' ? reportAsJson(findings) : disarm(reportAsText(findings, flags.undecided === true)));
    writeCiReports(flags, findingsReport(findings, flags));
    return Number(countOf(findings, 'error') > 0 || (flags.strict === true && countOf(findings, 'warning') > 0));
  } catch (error) {
    if (!(error instanceof UserError) && errorCode(error) === undefined) throw error;
    writeError(`saltern check: ${describeError(error)}\n`);
    return NOTHING_TO_CHECK;
  }
}
