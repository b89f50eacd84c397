import { arg, defineFunction, queryOrFail, runOrFail } from '@saltern/kit';
import * as z from 'zod';

export const functions = {
  version: defineFunction({
    doc: 'The version of nginx.',
    examples: ["salt '*' nginx.version"],
    run: async (_, { host }) =>
      /\/(\S+)/.exec(await queryOrFail(host.commands, ['nginx', '-v'], { mergeOutput: true }))?.[1] ?? '',
  }),
  configtest: defineFunction({
    doc: 'Has nginx test its config. A fault also fails the call.',
    examples: ["salt '*' nginx.configtest"],
    async run(_, context) {
      const { status, stderr } = await context.host.commands.query(['nginx', '-t']);
      if (status === 0) return { comment: 'Syntax OK', stdout: stderr.trim(), result: true };
      context.setExitStatus(1);
      return { comment: 'Syntax Error', stderr: stderr.trim(), result: false };
    },
  }),
  signal: defineFunction({
    doc: 'Starts nginx, or sends it a signal.',
    examples: ["salt '*' nginx.signal reload"],
    args: z.object({ signal: arg.oneOf('start', 'reopen', 'stop', 'quit', 'reload').describe('What to do.') }),
    async run({ signal }, { host }) {
      const argv = signal === 'start' ? ['nginx'] : ['nginx', '-s', signal];
      await runOrFail(host.commands, argv);
      return `Command: "${argv.join(' ')}" completed successfully!`;
    },
  }),
};
