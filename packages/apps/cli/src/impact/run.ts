import { constants } from 'node:os';
import { impactAsMarkdown, impactWith } from '@saltern/impact';
import { describeError, errorCode, UserError } from '@saltern/values';
import { Option } from 'commander';
import { type CommonFlags, createCommand, parseCommand } from '../flags/command.ts';
import { addHelpSection, type HelpSection } from '../flags/help.ts';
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

const SECTIONS: Readonly<Record<string, HelpSection>> = {
  'The result as JSON': {
    groups:
      'The minions that have the same changes, largest group first. Each has minions, the IDs that are added, removed ' +
      'and changed, files with a diff by path, and the pillar keys that differ. If a minion failed only at --from, all ' +
      'its states count as added.',
    unchanged: 'A list of minions.',
    failed: 'Why, by minion: something does not compile, or a requisite or the source of a managed file is missing.',
    unknown:
      'Why, by minion: it asks a machine, a server, the clock or chance, its grains are not known, or _grains/ changes.',
  },
  'What is read': {
    roots: 'What the config reads in --repo is read at each revision. A relative root starts at the current folder.',
    'ignored files': "Files that git ignores are the working tree's at both revisions.",
    submodules: 'A submodule needs the commits of both revisions.',
    'git remotes':
      'They are fetched once, and are the same at both revisions. To compare a repository that gitfs serves, name its ' +
      'checkout in file_roots.',
    'external pillars':
      'saltclass, stack and file_tree are read at each revision. cmd_json and cmd_yaml are run, and refused if they ' +
      'name a path in the repository.',
    'own modules': 'One runs if it imports only what computes, such as re and json, and opens no file.',
    saltenv: "The store knows a minion's saltenv and pillarenv, and a file of grains does not.",
    secrets:
      "The filter seal needs no key. GnuPG messages in pillar are decrypted if the user can read the master's keys; " +
      'otherwise a message changes when its text does.',
  },
  'What is hidden':
    'A pillar text of eight characters or more is hidden even where the tree spells it too. There is no diff for a ' +
    'binary file, for show_changes: False, or for a file that is copied from outside the repository.',
  'Exit status': {
    0: 'No minion fails to compile at the new revision.',
    1: 'One does.',
    2: 'Nothing was compared, as for a revision that does not exist.',
  },
};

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
  for (const [title, content] of Object.entries(SECTIONS)) addHelpSection(command, title, content);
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
