import { arg, type Context, operand, type ReadContext, type Step } from '@saltern/kit';
import { answerTo, command, ctl, type Node, readJson, said } from './ctl.ts';
import { defineNodeFunction } from './define.ts';

export const vhost = arg.text.describe('The name of the virtual host.');

export const readVhosts = async (context: ReadContext, node: Node): Promise<string[]> =>
  (await readJson<{ name: string }[]>(context, node, ['list_vhosts'])).map(({ name }) => name);

export const addVhost = (node: Node, name: string): Step => command(node, ctl('add_vhost', name));
export const deleteVhost = (node: Node, name: string): Step => command(node, ctl('delete_vhost', name));

const columns = arg.strictTexts.default([]).describe('The columns. Else `name` and `messages`.');

async function queuesOf(context: Context, node: Node, vhost: string, columns: readonly string[]) {
  const output = await answerTo(context, {
    node,
    argv: ctl(['list_queues', '--silent', `--vhost=${vhost}`], ...columns.map(operand)),
  });
  const rows = output.split('\n').flatMap((line) => (line ? [line.split('\t')] : []));
  return new Map(rows.map(([first = '', ...others]) => [first, others.length > 0 ? others : '']));
}

export const functions = {
  list_vhosts: defineNodeFunction({
    doc: 'The names of the virtual hosts.',
    examples: ['salt mq1 rabbitmq.list_vhosts'],
    run: (_, node, context) => readVhosts(context, node),
  }),
  vhost_exists: defineNodeFunction({
    doc: 'Whether a virtual host exists.',
    args: { name: vhost },
    run: async ({ name }, node, context) => (await readVhosts(context, node)).includes(name),
  }),
  add_vhost: defineNodeFunction({
    doc: 'Adds a virtual host.',
    examples: ["salt '*' rabbitmq.add_vhost shop"],
    args: { vhost },
    run: (args, node, context) => said(context, 'Added', [addVhost(node, args.vhost)]),
  }),
  delete_vhost: defineNodeFunction({
    doc: 'Deletes a virtual host with its queues.',
    examples: ['salt mq1 rabbitmq.delete_vhost shop'],
    args: { vhost },
    run: (args, node, context) => said(context, 'Deleted', [deleteVhost(node, args.vhost)]),
  }),
  list_queues: defineNodeFunction({
    doc: 'By the first column, the other columns of each queue in `/`.',
    examples: ['salt mq1 rabbitmq.list_queues'],
    args: { args: columns },
    order: 'runas args',
    rest: 'args',
    run: ({ args }, node, context) => queuesOf(context, node, '/', args),
  }),
  list_queues_vhost: defineNodeFunction({
    doc: 'By the first column, the other columns of each queue in a virtual host.',
    examples: ["salt '*' rabbitmq.list_queues_vhost shop"],
    args: { vhost, args: columns },
    order: 'vhost runas args',
    rest: 'args',
    run: ({ vhost, args }, node, context) => queuesOf(context, node, vhost, args),
  }),
};
