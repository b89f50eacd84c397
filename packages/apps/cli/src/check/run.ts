import { checkSetup, countOf, FINDING_KINDS, findingsReport, reportAsJson, reportAsText } from '@saltern/check';
import { describeError, errorCode, UserError } from '@saltern/values';
import { Option } from 'commander';
import { type CommonFlags, collect, createCommand, parseCommand } from '../flags/command.ts';
import { addHelpSection, type HelpSection } from '../flags/help.ts';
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

const HELP: Readonly<Record<string, HelpSection>> = {
  'Kinds of finding': FINDING_KINDS,
  'What is read':
    "The trees are the master's, or those of a masterless minion, with the Python in extension_modules and " +
    'module_dirs. A name is worked out if it is built from constants, tpldir and sls. Nothing is called wrong that ' +
    'an unknown value could make right. A missing function that the template asks about first, as in ' +
    `"'mysql.query' in salt", is only a warning. Your own module counts as having a function if the name occurs in ` +
    'its text. An SLS file that nothing names and that does not look like states has only its Jinja checked.',
  Borrowing:
    'Missing names are looked up in the Salt of --borrow-from, of the setting borrow_from, or else in one in ' +
    "/opt/saltstack/salt or the system's Python. With the flag or the setting, what it has is listed and is no " +
    'error. Its modules are only read, so one may still decline on a minion that lacks its program.',
  'JSON output':
    'It has verdict, borrow_from, borrowed, causes, errors, warnings, undecided and findings. A finding has ' +
    'severity (error, warning, borrowed or undecided), kind, file, line, subject and message. It also has ' +
    'borrow_from if that Salt has the name.',
  'Exit status': {
    0: 'No error was found.',
    1: 'There are errors, or warnings under --strict.',
    [NOTHING_TO_CHECK]: 'There is nothing to check, a flag is wrong, or a report cannot be written.',
  },
};

export async function run(argv: string[]): Promise<number> {
  const command = createCommand(
    'saltern check',
    'Reports what a Salt setup would do differently under Saltern. It runs none of your code.',
  )
    .option('--file-root <folder>', "Check this state tree, in place of the config's; may be repeated", collect)
    .option('--pillar-root <folder>', 'The same for pillar', collect)
    .option('--borrow-from <path>', 'Check as if the setting borrow_from named this Salt')
    .addOption(new Option('--out <format>', 'Lines for people, or JSON').choices(['text', 'json']).default('text'))
    .option('--strict', 'Exit with 1 for warnings too')
    .option('--undecided', 'Also list what only a run can decide');
  for (const [title, content] of Object.entries(HELP)) addHelpSection(command, title, content);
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
