import { arg, defineFunction, linesOf, operand, queryOrFail } from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import * as z from 'zod';

const sockets = (argv: readonly string[]) =>
  defineFunction({
    doc: `The name, and the lines of \`${argv.join(' ')}\` that hold it.`,
    args: z.object({ name: arg.text.describe('Text to look for, such as the name of a program.') }),
    run: async ({ name }, { host }) => [
      name,
      linesOf(await queryOrFail(host.commands, argv)).filter((line) => line.includes(name)),
    ],
  });

export const functions = {
  psaux: defineFunction({
    doc: 'The pattern, the lines of `ps aux` that match it, and their count.',
    examples: ["salt '*' ps.psaux 'www-data.+apache2'"],
    args: z.object({ name: arg.text.describe('A regular expression.') }),
    async run({ name }, { host }) {
      const pattern = compileRegex(name);
      const all = linesOf(await queryOrFail(host.commands, ['ps', 'auxww']));
      const lines = all.filter((line) => pattern.search(line) && !line.includes('ps.psaux'));
      return [name, lines, `${lines.length} occurence(s).`];
    },
  }),
  lsof: defineFunction({
    doc: 'The name, and what lsof lists for the programs that have it.',
    args: z.object({ name: arg.text.describe('How the name of the program starts.') }),
    run: async ({ name }, { host }) => [
      name,
      (await queryOrFail(host.commands, ['lsof', '-c', operand(name)], { allow: [1] })).trimEnd(),
    ],
  }),
  ss: sockets(['ss', '-neap']),
  netstat: sockets(['netstat', '-nap']),
};
