import { toJson } from '@saltern/codecs';
import { arg, type ReadContext, type Step } from '@saltern/kit';
import { isMapping } from '@saltern/values';
import * as z from 'zod';
import { optionalText } from '../database-servers.ts';
import { command, ctl, type Node, readJson, said } from './ctl.ts';
import { defineNodeFunction } from './define.ts';
import { readVhosts, vhost } from './vhosts.ts';

export const name = arg.text.describe('The name of the policy.');
export const policyAttributes = {
  pattern: arg.text.describe('A pattern for the names that it applies to.'),
  definition: z
    .preprocess((given) => (isMapping(given) ? toJson(given) : given), z.string('must be a mapping or JSON'))
    .describe('Its keys and values, as a mapping or as JSON.'),
  priority: arg.integer.default(0).describe('Of the policies that fit, the one with the highest applies.'),
  apply_to: optionalText('`queues`, `exchanges` or `all`.'),
};

type Policy = {
  readonly pattern: string;
  readonly apply_to?: string;
  readonly definition: string;
  readonly priority: number;
};

/** Versions differ in whether they print JSON inside their JSON. */
export const asJson = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

export async function readPolicies(context: ReadContext, node: Node, vhost: string): Promise<Map<string, Policy>> {
  if (!(await readVhosts(context, node)).includes(vhost)) return new Map();
  const rows = await readJson<(Policy & { name: string; 'apply-to': string })[]>(context, node, [
    'list_policies',
    `--vhost=${vhost}`,
  ]);
  return new Map(
    rows.map((row) => [
      row.name,
      { pattern: row.pattern, apply_to: row['apply-to'], definition: asJson(row.definition), priority: row.priority },
    ]),
  );
}

/** As Salt shows it. */
export const shownPolicy = (policy: Policy) => ({ ...policy, priority: String(policy.priority) });

type Named = { readonly name: string; readonly vhost: string };

export function setPolicy(node: Node, { vhost, name, pattern, definition, priority, apply_to }: Named & Policy): Step {
  const options = [`--vhost=${vhost}`, `--priority=${priority}`, ...(apply_to ? [`--apply-to=${apply_to}`] : [])];
  return command(node, ctl(['set_policy', ...options], name, pattern, definition));
}

export const deletePolicy = (node: Node, { vhost, name }: Named): Step =>
  command(node, ctl(['clear_policy', `--vhost=${vhost}`], name));

export const functions = {
  list_policies: defineNodeFunction({
    doc: "Under a virtual host's name, its policies.",
    examples: ['salt mq1 rabbitmq.list_policies shop'],
    args: { vhost: vhost.default('/').describe('The virtual host.') },
    async run(args, node, context) {
      const policies = Array.from(await readPolicies(context, node, args.vhost), ([name, one]) => [
        name,
        shownPolicy(one),
      ]);
      return policies.length > 0 ? { [args.vhost]: Object.fromEntries(policies) } : {};
    },
  }),
  policy_exists: defineNodeFunction({
    doc: 'Whether a policy exists.',
    args: { vhost, name },
    run: async (args, node, context) => (await readPolicies(context, node, args.vhost)).has(args.name),
  }),
  set_policy: defineNodeFunction({
    doc: 'Sets a policy.',
    examples: ["salt '*' rabbitmq.set_policy shop short '^jobs' '{max-length: 1000}'"],
    args: { vhost, name, ...policyAttributes },
    order: 'vhost name pattern definition priority runas apply_to',
    run: (args, node, context) => said(context, 'Set', [setPolicy(node, args)]),
  }),
  delete_policy: defineNodeFunction({
    doc: 'Deletes a policy.',
    args: { vhost, name },
    run: (args, node, context) => said(context, 'Deleted', [deletePolicy(node, args)]),
  }),
};
