import { arg, defineResource, type Step } from '@saltern/kit';
import { unifiedDiff } from '@saltern/text';
import { str } from '@saltern/values';

interface Call extends Step {
  readonly fun: string;
  readonly args: readonly string[];
}

const call = (fun: string, ...args: string[]): Call => ({ fun, args });

const policy = defineResource({
  noun: 'Policy',
  docs: {
    present: 'Ensures that Vault has a policy with these rules.',
    absent: 'Ensures that Vault has no such policy.',
  },
  examples: [
    `saltstack/minions:\n  vault.policy_present:\n    - rules: |\n        path "secret/data/shared/*" { capabilities = ["read"] }`,
    'old-team:\n  vault.policy_absent: []',
  ],
  attributes: { rules: arg.text.describe('The rules, in HCL.') },
  // A function, since reading may first take a login or a token from the master.
  async read({ name }, context) {
    const rules = await (await context.renderEnvironment()).functions.call('vault.policy_fetch', [name], new Map());
    return rules === null ? undefined : { rules: str(rules) };
  },
  create: ({ name, rules }) => [call('vault.policy_write', name, rules)],
  remove: ({ name }) => [call('vault.policy_delete', name)],
  async apply(step, { functions }) {
    const { fun, args } = step as Call;
    if (fun) await functions.call(fun, args, new Map());
  },
  wording: {
    kept: () => 'Policy exists, and has the correct content',
    created: ({ name, rules }) => ({
      would: 'Policy would be created',
      did: 'Policy was created',
      changes: { [name]: { old: null, new: rules } },
      preview: { [name]: { old: '', new: rules } },
    }),
    updated: ({ name, rules }, { found }) => ({
      would: 'Policy would be changed',
      did: 'Policy was updated',
      changes: { [name]: { change: unifiedDiff(found.rules, rules) } },
    }),
    missing: () => 'Policy is already absent',
    removed: ({ name }) => ({
      would: 'Policy would be deleted',
      did: 'Policy has been deleted',
      changes: { deleted: name },
    }),
  },
});

export const states = { policy_present: policy.present, policy_absent: policy.absent };
