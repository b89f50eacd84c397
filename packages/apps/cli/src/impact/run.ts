import { constants } from 'node:os';
import { impactAsMarkdown, impactWith } from '@saltern/impact';
import { describeError, errorCode, UserError } from '@saltern/values';
import { Option } from 'commander';
import { type CommonFlags, createCommand, parseCommand } from '../flags/command.ts';
import { disarm, writeError, writeOut } from '../output/streams.ts';
import { ownCommand } from '../own-command.ts';

interface ImpactFlags extends CommonFlags {
  readonly repo: string;
  readonly from: string;
  readonly to?: string;
  readonly grains?: string;
  readonly out: 'json' | 'markdown';
  readonly showPillar?: boolean;
}

const NOT_COMPARED = 2;

export async function run(argv: string[]): Promise<number> {
  const command = createCommand(
    'saltern impact',
    'Shows which minions a commit would change, and how. It changes nothing.',
  )
    .requiredOption('--repo <folder>', 'The git work tree that holds the roots')
    .requiredOption('--from <revision>', 'The revision to compare with')
    .option('--to <revision>', 'The new revision; by default the working tree')
    .option('--grains <file>', "Grains by minion as JSON, in place of the master's store")
    .addOption(
      new Option('--out <format>', 'For a merge request, or JSON').choices(['markdown', 'json']).default('markdown'),
    )
    .option('--show-pillar', 'Show the values of pillar, which makes the output unsafe to post');
  const { flags } = parseCommand<ImpactFlags>(command, argv);
  // By way of `exit`, so that the copies of the pillar are removed.
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  try {
    const found = await impactWith(flags, ownCommand('impact-worker'));
    writeOut(flags.out === 'json' ? `${JSON.stringify(found, null, 2)}\n` : disarm(impactAsMarkdown(found)));
    return Number(Object.keys(found.failed).length > 0);
  } catch (error) {
    if (!(error instanceof UserError) && errorCode(error) === undefined) throw error;
    writeError(`saltern impact: ${describeError(error)}\n`);
    return NOT_COMPARED;
  }
}
