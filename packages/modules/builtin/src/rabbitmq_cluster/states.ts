import { arg, defineState, planned, settled } from '@saltern/kit';
import * as z from 'zod';
import { join, joinArgs } from '../rabbitmq/cluster.ts';
import { look, outputAsComment, readJson, runasArg } from '../rabbitmq/ctl.ts';

const joined = defineState({
  doc: 'Ensures that this node is in one cluster with another. A node that joins loses the data that it had.',
  examples: ['mq1:\n  rabbitmq_cluster.joined:\n    - host: mq1'],
  undoable: 'no',
  args: z.object({ name: arg.text.describe('Any name.'), ...joinArgs, runas: runasArg }),
  inspect: (args, context) =>
    look(context, args, (node) =>
      readJson<{ disk_nodes?: string[]; ram_nodes?: string[] }>(context, node, ['cluster_status']),
    ),
  plan(args, { node, found, unmet }) {
    const other = `${args.user}@${args.host}`;
    const members = [...(found?.disk_nodes ?? []), ...(found?.ram_nodes ?? [])];
    if (members.some((member) => member === other || member.startsWith(`${other}.`)))
      return settled('Already in cluster');
    return planned(join(node, args), {
      would: `Node is set to join cluster ${other}`,
      did: '',
      changes: { old: '', new: other },
      unmet,
    });
  },
  conclude: outputAsComment,
});

export const states = { joined, join: joined };
