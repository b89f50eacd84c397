import { parseJson } from '@saltern/codecs';
import { arg, defineResource } from '@saltern/kit';
import { equals } from '@saltern/values';
import { nothingToRemove } from '../database-servers.ts';
import { look, outputAsComment, runasArg } from '../rabbitmq/ctl.ts';
import { deletePolicy, name, policyAttributes, readPolicies, setPolicy, shownPolicy } from '../rabbitmq/policies.ts';

const LABELS = [
  ['pattern', 'Pattern'],
  ['definition', 'Definition'],
  ['apply_to', 'Applyto'],
  ['priority', 'Priority'],
] as const;

export const states = defineResource({
  noun: 'Policy',
  examples: [
    "short:\n  rabbitmq_policy.present:\n    - pattern: '^jobs'\n    - definition: {max-length: 1000}",
    'short:\n  rabbitmq_policy.absent: []',
  ],
  identity: { name, vhost: arg.text.default('/').describe('Its virtual host.'), runas: runasArg },
  attributes: policyAttributes,
  order: { present: 'name pattern definition priority vhost runas apply_to' },
  from: (args, context) => look(context, args, (node) => readPolicies(context, node, args.vhost)),
  read: ({ name }, { found }) => found?.get(name),
  matches: { definition: (wanted, found) => equals(parseJson(wanted.definition), parseJson(found.definition)) },
  create: (wanted, { node, found }) => [
    setPolicy(node, { ...wanted, apply_to: wanted.apply_to ?? found?.get(wanted.name)?.apply_to }),
  ],
  remove: (unwanted, _, { node }) => [deletePolicy(node, unwanted)],
  wording: {
    kept: ({ vhost, name }) => `Policy ${vhost} ${name} is already present`,
    created: ({ vhost, name }, { unmet }) => ({
      would: `Policy ${vhost} ${name} is set to be created`,
      did: '',
      changes: { old: {}, new: name },
      unmet,
    }),
    updated: ({ vhost, name }, { found, differing }) => ({
      would: `Policy ${vhost} ${name} is set to be updated`,
      did: '',
      changes: {
        old: shownPolicy(found),
        new: LABELS.flatMap(([key, label]) => (differing.includes(key) ? label : [])),
      },
    }),
    removed: ({ vhost, name }) => ({
      would: `Policy '${vhost} ${name}' will be removed.`,
      did: 'Deleted',
      changes: { old: name, new: '' },
    }),
    missing: ({ vhost, name }, seen) => nothingToRemove(`Policy '${vhost} ${name}' is not present.`, seen),
  },
  conclude: { present: outputAsComment },
});
