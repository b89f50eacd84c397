import { defineResource } from '@saltern/kit';
import { nothingToRemove } from '../database-servers.ts';
import { look, outputAsComment, runasArg } from '../rabbitmq/ctl.ts';
import { addVhost, deleteVhost, readVhosts, vhost } from '../rabbitmq/vhosts.ts';

export const states = defineResource({
  noun: 'Virtual host',
  examples: ['shop:\n  rabbitmq_vhost.present: []', 'shop:\n  rabbitmq_vhost.absent: []'],
  identity: { name: vhost, runas: runasArg },
  holdsData: true,
  from: (args, context) => look(context, args, (node) => readVhosts(context, node)),
  read: ({ name }, { found }) => (found?.includes(name) ? {} : undefined),
  create: ({ name }, { node }) => [addVhost(node, name)],
  remove: ({ name }, _, { node }) => [deleteVhost(node, name)],
  wording: {
    kept: ({ name }) => `Virtual Host '${name}' already exists.`,
    created: ({ name }, { unmet }) => ({
      would: `Virtual Host '${name}' will be created.`,
      did: '',
      changes: { old: '', new: name },
      unmet,
    }),
    removed: ({ name }) => ({
      would: `Virtual Host '${name}' will be removed.`,
      did: '',
      changes: { old: name, new: '' },
    }),
    missing: ({ name }, seen) => nothingToRemove(`Virtual Host '${name}' is not present.`, seen),
  },
  conclude: { present: outputAsComment, absent: outputAsComment },
});
