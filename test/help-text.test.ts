import { expect, test } from 'vitest';
import { createCommand, parseCommand } from '../packages/apps/cli/src/flags/command.ts';
import { addHelpSection } from '../packages/apps/cli/src/flags/help.ts';
import { parseHelp } from '../scripts/packaging/help-text.mjs';

test('the man pages and the reference read back what a help was given, however it is wrapped', () => {
  const long = 'A sentence that fills a line. '.repeat(8).trim();
  const command = createCommand('saltern demo', long).option('--size <n>', long);
  addHelpSection(command, 'Limits', `${long}\n\nA second paragraph.`);
  addHelpSection(command, 'Exit status', { 0: 'Done', 130: long });
  let help = '';
  try {
    parseCommand(command, ['--help']);
  } catch (ended) {
    help = ended.output;
  }
  expect(parseHelp(help)).toEqual({
    usage: 'saltern demo [options]',
    blocks: [
      { text: long },
      { title: 'Options', entries: expect.arrayContaining([['--size <n>', long]]) },
      { title: 'Limits', text: long },
      { text: 'A second paragraph.' },
      { title: 'Exit status', entries: Object.entries({ 0: 'Done', 130: long }) },
    ],
  });
});
