import { arg, perform, type ReadContext, type Step, secret } from '@saltern/kit';
import { optionalFlag, optionalText } from '../database-servers.ts';
import { command, ctl, type Node, readJson } from './ctl.ts';
import { defineNodeFunction } from './define.ts';
import { asJson } from './policies.ts';

const count = (doc: string) => arg.count.optional().describe(doc);

export const name = arg.text.describe('The name of the upstream.');
export const upstreamAttributes = {
  uri: arg.strictTexts.describe('The AMQP URI of the upstream broker, or a list of them.'),
  prefetch_count: count('The most unacknowledged messages on a link.'),
  reconnect_delay: count('Seconds to wait before connecting again.'),
  ack_mode: optionalText('`on-confirm`, `on-publish` or `no-ack`.'),
  trust_user_id: optionalFlag("Pass on a message's validated user."),
  exchange: optionalText('The upstream exchange, if its name differs.'),
  max_hops: count('The most links that a message may cross.'),
  expires: count('Milliseconds for which the upstream queue outlives a lost connection.'),
  message_ttl: count('Milliseconds for which messages stay in the upstream queue.'),
  ha_policy: optionalText('The `x-ha-policy` of the upstream queue.'),
  queue: optionalText('The upstream queue, if its name differs.'),
};

export type Definition = Record<string, string | string[] | number | boolean>;
const COMPONENT = 'federation-upstream';

/** By RabbitMQ's names, without what is empty. */
export function definitionOf(args: Record<string, unknown>): Definition {
  const entries = Object.keys(upstreamAttributes).map((key) => {
    const value = args[key];
    return [key.replaceAll('_', '-'), Array.isArray(value) && value.length === 1 ? value[0] : value];
  });
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** The definition of each, as JSON. */
export async function readUpstreams(context: ReadContext, node: Node): Promise<Map<string, string>> {
  const rows = await readJson<{ component: string; name: string; value: unknown }[]>(context, node, [
    'list_parameters',
  ]);
  return new Map(
    rows.flatMap(({ component, name, value }) => (component === COMPONENT ? [[name, asJson(value)]] : [])),
  );
}

const erlangBinary = (text: string): string => `<<${Buffer.from(text).join(',')}>>`;

/**
 * A URI holds a password, and `set_parameter` takes its value only as an argument. So this has `eval`, which reads
 * standard input, make the call that the command makes. The texts go as lists of bytes.
 */
export function setUpstream(node: Node, name: string, definition: Definition): Step {
  const texts = ['/', COMPONENT, name, JSON.stringify(definition), 'rmq-cli'].map(erlangBinary);
  const call = `rabbit_runtime_parameters:parse_set(${texts.join(', ')})`;
  // The reason for a refusal may quote the URI, and only an exception makes `eval` fail.
  const refusal = 'The upstream was refused. Check its URI and options, and that rabbitmq_federation is enabled.';
  return command(node, ctl('eval'), secret(`case catch ${call} of ok -> ok; _ -> exit(<<"${refusal}">>) end.`));
}

export const deleteUpstream = (node: Node, name: string): Step =>
  command(node, ctl('clear_parameter', COMPONENT, name));

export const functions = {
  list_upstreams: defineNodeFunction({
    doc: 'The definition of each federation upstream, as JSON.',
    run: (_, node, context) => readUpstreams(context, node),
  }),
  upstream_exists: defineNodeFunction({
    doc: 'Whether a federation upstream exists.',
    args: { name },
    run: async (args, node, context) => (await readUpstreams(context, node)).has(args.name),
  }),
  set_upstream: defineNodeFunction({
    doc: 'Sets a federation upstream.',
    examples: ["salt '*' rabbitmq.set_upstream north amqp://mq.north.example.com max_hops=2"],
    args: { name, ...upstreamAttributes },
    run: (args, node, context) => perform(context, [setUpstream(node, args.name, definitionOf(args))]).then(() => true),
  }),
  delete_upstream: defineNodeFunction({
    doc: 'Deletes a federation upstream.',
    args: { name },
    run: (args, node, context) => perform(context, [deleteUpstream(node, args.name)]).then(() => true),
  }),
};
