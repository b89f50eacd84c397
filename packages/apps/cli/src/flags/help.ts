import type { Command } from 'commander';

const WIDTH = 80;

/** Sentences, or terms with their meanings. */
export type HelpSection = string | Readonly<Record<string, string>>;

/** Adds a part after the flags. The man pages and the reference are made from the help, and so have it too. */
export function addHelpSection(command: Command, title: string, content: HelpSection): Command {
  return command.addHelpText('after', () => {
    const help = command.createHelp();
    if (typeof content === 'string') return `\n${title}:\n${help.boxWrap(content, WIDTH)}`;
    const termWidth = Math.max(...Object.keys(content).map((term) => term.length));
    const items = Object.entries(content).map(([term, meaning]) => help.formatItem(term, termWidth, meaning, help));
    return `\n${title}:\n${items.join('\n')}`;
  });
}
