import { defineResource } from '@saltern/kit';
import { urlWithoutLogin } from '@saltern/text';
import { change, nothingToRemove } from '../database-servers.ts';
import { look, runasArg } from '../rabbitmq/ctl.ts';
import {
  type Definition,
  definitionOf,
  deleteUpstream,
  name,
  readUpstreams,
  setUpstream,
  upstreamAttributes,
} from '../rabbitmq/upstreams.ts';

const hidden = (uri: unknown): string =>
  urlWithoutLogin(String(uri), '<redacted>').replace(/([?&]password=)[^&]*/g, '$1<redacted>');

/** What `one` has that `other` does not, without logins. */
function surplus(one: Definition, other: Definition): Definition | undefined {
  const entries = Object.entries(one).filter(([key, value]) => String(value) !== String(other[key]));
  const shown = entries.map(([key, value]) => [
    key,
    key !== 'uri' ? value : Array.isArray(value) ? value.map(hidden) : hidden(value),
  ]);
  return shown.length > 0 ? Object.fromEntries(shown) : undefined;
}

const saved = (name: string, verb: string) =>
  [`Upstream "${name}" would have been ${verb}.`, `Upstream "${name}" ${verb}.`] as const;

export const states = defineResource({
  noun: 'Upstream',
  docs: {
    present:
      'Ensures that a federation upstream of `/` has these options, and no others.\n\n' +
      'The login in `uri` is on no command line, and is left out of the changes.',
  },
  examples: [
    'north:\n  rabbitmq_upstream.present:\n    - uri: amqp://mq.north.example.com',
    'north:\n  rabbitmq_upstream.absent: []',
  ],
  identity: { name, runas: runasArg },
  attributes: upstreamAttributes,
  order: { present: `name ${Object.keys(upstreamAttributes).join(' ')}` },
  confidential: ['uri'],
  from: (args, context) => look(context, args, async (node) => (await readUpstreams(context, node)).get(args.name)),
  read(_, { found }): Definition | undefined {
    if (found === undefined) return undefined;
    return Object.fromEntries(
      Object.entries(JSON.parse(found) as Definition).map(([key, value]) => [key.replaceAll('-', '_'), value]),
    );
  },
  matches: (wanted, found) =>
    !surplus(definitionOf(wanted), definitionOf(found)) && !surplus(definitionOf(found), definitionOf(wanted)),
  create: (wanted, { node }) => [setUpstream(node, wanted.name, definitionOf(wanted))],
  remove: ({ name }, _, { node }) => [deleteUpstream(node, name)],
  wording: {
    kept: ({ name }) => `Upstream "${name}" already present as specified.`,
    created: (wanted, seen) =>
      change(...saved(wanted.name, 'created'), { old: null, new: surplus(definitionOf(wanted), {}) }, seen),
    updated(wanted, { found }) {
      const [before, after] = [definitionOf(found), definitionOf(wanted)];
      return change(...saved(wanted.name, 'updated'), { old: surplus(before, after), new: surplus(after, before) });
    },
    removed: ({ name }) =>
      change(`Upstream "${name}" would have been deleted.`, `Upstream "${name}" has been deleted.`, {
        old: name,
        new: null,
      }),
    missing: ({ name }, seen) => nothingToRemove(`The upstream "${name}" is already absent.`, seen),
  },
});
