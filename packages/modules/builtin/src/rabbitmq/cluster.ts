import { arg, ifFails, perform, type Steps } from '@saltern/kit';
import { answerTo, command, ctl, type Node, said } from './ctl.ts';
import { defineNodeFunction } from './define.ts';

export const joinArgs = {
  host: arg.text.describe('The host of a node of the cluster.'),
  user: arg.text.default('rabbit').describe("The part of that node's name before the `@`."),
  ram_node: arg.flag.default(false).describe('Join as a node that keeps its tables in memory.'),
};

/** The application is started again whether or not the node could join. */
export function join(node: Node, { host, user, ram_node }: { host: string; user: string; ram_node: boolean }): Steps {
  const start = command(node, ctl(['start_app', '--quiet']));
  const joining = command(node, ctl(['join_cluster', ...(ram_node ? ['--ram'] : [])], `${user}@${host}`));
  return [command(node, ctl(['stop_app', '--quiet'])), ifFails(joining, { takeBack: start }), start];
}

const showing = (verb: string, doc: string) =>
  defineNodeFunction({
    doc,
    run: async (_, node, context) => (await answerTo(context, { node, argv: ctl(verb) })).trimEnd(),
  });

const doing = (verb: string, doc: string) =>
  defineNodeFunction({
    doc,
    run: async (_, node, context) => (await perform(context, [command(node, ctl(verb))])).trimEnd(),
  });

export const functions = {
  status: showing('status', "The node's status, as text."),
  cluster_status: {
    ...showing('cluster_status', "The cluster's status, as text."),
    examples: ['salt mq1 rabbitmq.cluster_status'],
  },
  stop_app: doing('stop_app', 'Stops RabbitMQ, and leaves its Erlang node running.'),
  start_app: doing('start_app', 'Starts RabbitMQ on its Erlang node.'),
  reset: doing('reset', 'Takes a stopped node out of its cluster, and deletes all its data.'),
  force_reset: doing('force_reset', 'Deletes all data of a stopped node, whatever the state of its cluster.'),
  join_cluster: defineNodeFunction({
    doc: 'Stops RabbitMQ, joins a cluster, and starts it again. The node loses the data that it had.',
    examples: ["salt 'mq2' rabbitmq.join_cluster mq1"],
    args: joinArgs,
    run: (args, node, context) => said(context, 'Join', join(node, args)),
  }),
};
