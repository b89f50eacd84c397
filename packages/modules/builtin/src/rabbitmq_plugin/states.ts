import { defineResource, itemsNamed, itemsReversal, perform } from '@saltern/kit';
import { nothingToRemove, reading } from '../database-servers.ts';
import { runasArg } from '../rabbitmq/ctl.ts';
import { enabledPlugins, name, pluginNode, readPlugins, switchPlugin } from '../rabbitmq/plugins.ts';

const { present, absent } = defineResource({
  noun: 'Plugin',
  docs: { present: 'Enables a plugin.', absent: 'Disables a plugin, and those that need it.' },
  examples: ['rabbitmq_management:\n  rabbitmq_plugin.enabled: []'],
  identity: { name, runas: runasArg },
  from: (args, context) => reading(() => enabledPlugins(context, pluginNode(args))),
  read: ({ name }, { found }) => (found?.includes(name) ? {} : undefined),
  create: (args) => [switchPlugin(pluginNode(args), 'enable', args.name)],
  remove: (args) => [switchPlugin(pluginNode(args), 'disable', args.name)],
  // Those that were asked for by name: the others follow from them.
  reversal: itemsReversal<{ runas?: string }>({
    read: async (args, context) => itemsNamed(await readPlugins(context, pluginNode(args), '--enabled')),
    put: (due, args, context) =>
      perform(
        context,
        due.map(({ key, was }) => switchPlugin(pluginNode(args), was === undefined ? 'disable' : 'enable', key)),
      ),
  }),
  wording: {
    kept: ({ name }) => `Plugin '${name}' is already enabled.`,
    created: ({ name }, { unmet }) => ({
      would: `Plugin '${name}' is set to be enabled.`,
      did: `Plugin '${name}' was enabled.`,
      changes: { old: '', new: name },
      unmet,
    }),
    removed: ({ name }) => ({
      would: `Plugin '${name}' is set to be disabled.`,
      did: `Plugin '${name}' was disabled.`,
      changes: { old: name, new: '' },
    }),
    missing: ({ name }, seen) => nothingToRemove(`Plugin '${name}' is already disabled.`, seen),
  },
});

export const states = {
  enabled: present,
  disabled: { ...absent, examples: ['rabbitmq_mqtt:\n  rabbitmq_plugin.disabled: []'] },
};
