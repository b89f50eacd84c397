import { arg, linesOf, type ReadContext, type Step } from '@saltern/kit';
import { answerTo, command, type Node, said } from './ctl.ts';
import { defineNodeFunction } from './define.ts';

export const name = arg.text.describe('The name of the plugin.');

/** The list of plugins is root's file, so these commands do not run as `rabbitmq` unless that was asked for. */
export const pluginNode = ({ runas }: { readonly runas?: string }): Node => ({ user: runas || undefined });

export async function readPlugins(context: ReadContext, node: Node, ...options: string[]): Promise<string[]> {
  const argv = ['rabbitmq-plugins', 'list', '--silent', '--minimal', ...options];
  return linesOf(await answerTo(context, { node, argv })).flatMap((line) => /^\w+$/.exec(line.trim()) ?? []);
}

export const enabledPlugins = (context: ReadContext, node: Node) => readPlugins(context, node, '--implicitly-enabled');

export const switchPlugin = (node: Node, verb: 'enable' | 'disable', name: string): Step =>
  command(node, ['rabbitmq-plugins', verb, '--', name]);

export const functions = {
  list_available_plugins: defineNodeFunction({
    doc: 'The names of all plugins.',
    run: (args, _, context) => readPlugins(context, pluginNode(args)),
  }),
  list_enabled_plugins: defineNodeFunction({
    doc: 'The names of the enabled plugins, with those that others need.',
    examples: ['salt mq1 rabbitmq.list_enabled_plugins'],
    run: (args, _, context) => enabledPlugins(context, pluginNode(args)),
  }),
  plugin_is_enabled: defineNodeFunction({
    doc: 'Whether a plugin is enabled.',
    args: { name },
    run: async (args, _, context) => (await enabledPlugins(context, pluginNode(args))).includes(args.name),
  }),
  enable_plugin: defineNodeFunction({
    doc: 'Enables a plugin.',
    examples: ["salt '*' rabbitmq.enable_plugin rabbitmq_management"],
    args: { name },
    run: (args, _, context) => said(context, 'Enabled', [switchPlugin(pluginNode(args), 'enable', args.name)]),
  }),
  disable_plugin: defineNodeFunction({
    doc: 'Disables a plugin, and those that need it.',
    examples: ['salt mq1 rabbitmq.disable_plugin rabbitmq_mqtt'],
    args: { name },
    run: (args, _, context) => said(context, 'Disabled', [switchPlugin(pluginNode(args), 'disable', args.name)]),
  }),
};
