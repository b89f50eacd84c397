// The pages of docs/reference/ on the commands, their flags and exit statuses, and on the roster of salt-ssh.

import { isDeepStrictEqual } from 'node:util';
import { parametersOf } from '@saltern/arguments';
import { COMMANDS } from '../../packages/apps/cli/src/commands.ts';
import { createCommand } from '../../packages/apps/cli/src/flags/command.ts';
import { CommandEnded } from '../../packages/apps/cli/src/flags/command-ended.ts';
import { addOutputFlags } from '../../packages/apps/cli/src/flags/output.ts';
import { addTargetFlags } from '../../packages/apps/cli/src/flags/target.ts';
import { RELOADED } from '../../packages/fleet/master/src/reload.ts';
import { declaredRosterKeys } from '../../packages/fleet/ssh/src/roster/keys.ts';
import { parseHelp } from '../packaging/help-text.mjs';
import { fenced, table } from './markdown.mjs';

const code = (text) => `\`${text}\``;
const linkTo = (heading, text = heading) => `[${text}](#${heading.toLowerCase().replaceAll(' ', '-')})`;
const has = (entries, entry) => entries.some((other) => isDeepStrictEqual(other, entry));

/** Help is plain text, in which Markdown would take a glob for emphasis and a placeholder for a tag. */
const escaped = (text) => text.replace(/`[^`]*`|[*<]/g, (found) => (found.length > 1 ? found : `\\${found}`));

const entryTable = (title, entries) =>
  table(
    [title, 'Meaning'],
    entries.map(([term, meaning]) => [code(term), escaped(meaning)]),
  );

async function helpOf({ load }) {
  try {
    await (await load()).run(['--help']);
  } catch (error) {
    if (error instanceof CommandEnded) return parseHelp(error.output);
    throw error;
  }
}

/** The flags that many commands have, which are listed once. */
function sharedFlags() {
  const flagsAfter = (add) => parseHelp(add(createCommand('saltern', '')).helpInformation()).blocks.at(-1).entries;
  const common = flagsAfter((command) => command);
  const addedBy = (add) => flagsAfter(add).filter((entry) => !has(common, entry));
  return Object.entries({
    'Common flags': common,
    'Target flags': addedBy(addTargetFlags),
    'Output flags': addedBy(addOutputFlags),
  });
}

function optionParts(entries, shared) {
  const groups = shared.filter(([, flags]) => flags.every((flag) => has(entries, flag)));
  const own = entries.filter((entry) => !groups.some(([, flags]) => has(flags, entry)));
  const links = groups.map(([title]) => linkTo(title, title.toLowerCase()));
  return [
    ...(own.length > 0 ? [entryTable('Flag', own)] : []),
    ...(links.length > 0 ? [`It takes the ${new Intl.ListFormat('en-GB').format(links)}.`] : []),
  ];
}

function blockParts({ title, entries, text }, shared) {
  if (title === 'Options') return optionParts(entries, shared);
  if (entries) return [entryTable(title ?? '', entries)];
  return [title ? `**${title}.** ${escaped(text)}` : escaped(text)];
}

async function commandsPage() {
  const shared = sharedFlags();
  const contents = [];
  const sections = [];
  for (const [word, entry] of Object.entries(COMMANDS).filter(([, { summary }]) => summary)) {
    const { usage, blocks } = await helpOf(entry);
    const [name] = usage.split(/ [[<]/);
    contents.push([linkTo(name, code(`saltern ${word}`)), name.startsWith('saltern') ? '' : code(name), entry.summary]);
    sections.push(`## ${name}`, fenced('text', usage), ...blocks.flatMap((block) => blockParts(block, shared)));
    if (word === 'master') sections.push(`A reload takes over ${RELOADED.toSorted().map(code).join(', ')}.`);
  }
  const parts = [
    "Each command prints its part of this page with `--help`. `saltern link` adds Salt's names for the commands.",
    table(['Command', "Salt's name", 'Purpose'], contents),
    'Unless its section says more, a command exits with 0 on success, 1 after an error, and 2 for a wrong flag.',
    ...sections,
    ...shared.flatMap(([title, flags]) => [`## ${title}`, entryTable('Flag', flags)]),
  ];
  return { path: 'commands.md', title: 'Commands', parts };
}

function rosterPage() {
  const rows = parametersOf(declaredRosterKeys()).map(({ name, type, description }) => [code(name), type, description]);
  const introduction =
    "The keys of a host's entry in the roster of [`salt-ssh`](../ssh.md). A key that an entry lacks comes from " +
    '`roster_defaults`, then from the flags, and then from the `ssh_*` [settings](master.md).';
  return { path: 'roster.md', title: 'The roster', parts: [introduction, table(['Key', 'Type', 'Meaning'], rows)] };
}

export async function commandsPages() {
  return [await commandsPage(), rosterPage()];
}
