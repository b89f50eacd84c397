import { arg, type Context, defineFunction } from '@saltern/kit';
import {
  describeError,
  isMapping,
  type Loose,
  lookup,
  type Mapping,
  str,
  UserError,
  type Value,
} from '@saltern/values';
import { askVault, forgetToken, isMissing, locateSecret, readSecret, VaultError, writeSecret } from '@saltern/vault';
import * as z from 'zod';

const path = arg.text.describe("The secret's path, with its mount.");
const fallback = arg
  .of('any value')
  .optional()
  .describe('What to return if it does not exist. Any other failure is an error.');
const keys = arg.mapping.describe('Any other keyword is a key of the secret.');
const policy = arg.text.describe("The policy's name.");
const versions = z.array(arg.oneOrMore).meta({ type: 'list' });

/** A function's `default` may be None, which a missing one is not. */
async function orDefault(verb: string, given: Value | undefined, read: () => Promise<Value>): Promise<Value> {
  try {
    return await read();
  } catch (error) {
    if (given !== undefined && isMissing(error)) return given;
    throw error instanceof UserError
      ? new UserError(`Failed to ${verb}! ${error.message}`, { hint: error.hint })
      : error;
  }
}

/** As in Salt, a change that fails returns False. The call fails too. */
async function orFalse(verb: string, context: Context, change: () => Promise<Value>): Promise<Value> {
  try {
    return await change();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    context.log.error(`Failed to ${verb} secret! ${describeError(error)}`);
    context.setExitStatus(1);
    return false;
  }
}

const tell = (context: Context, method: string, path: string, body?: Loose): Promise<true> =>
  askVault(context, { method, path, body }).then(() => true);

async function changeVersions(context: Context, path: string, purpose: 'delete' | 'destroy', versions: number[]) {
  const { isVersioned, pathFor } = await locateSecret(context, path);
  if (!isVersioned) throw new UserError('Only a KV engine of version 2 keeps versions');
  return tell(context, 'POST', pathFor(purpose), { versions });
}

/** As a JSON merge patch: None removes a key. */
function patched(old: Value | undefined, patch: Mapping): Mapping {
  const result = new Map(isMapping(old) ? old : []);
  for (const [key, value] of patch) {
    if (value === null) result.delete(key);
    else result.set(key, isMapping(value) ? patched(result.get(key), value) : value);
  }
  return result;
}

const clearToken = defineFunction({
  doc: 'Forgets the token that the master issued. None outlasts a job anyway.',
  run(_args, context) {
    forgetToken(context);
    return true;
  },
});

export const functions = {
  read_secret: defineFunction({
    doc: 'A secret of Vault, or one of its keys.',
    examples: ["salt '*' vault.read_secret secret/db password"],
    args: z.object({
      path,
      key: arg.text.optional().describe('The one key to return.'),
      metadata: arg.flag.default(false).describe('For KV 2, return `data` and `metadata`.'),
      default: fallback,
      version: arg.oneOrMore.optional().describe('For KV 2, an earlier version.'),
    }),
    run: (args, context) =>
      orDefault('read secret', args.default, async () => {
        const { data, whole } = await readSecret(context, args.path, args.version);
        if (args.key === undefined) return args.metadata ? whole : data;
        if (!data.has(args.key)) throw new VaultError(404, [], `the key '${args.key}' of ${args.path}`);
        return data.get(args.key) ?? null;
      }),
  }),
  list_secrets: defineFunction({
    doc: 'The names below a path, under `keys`.',
    examples: ["salt '*' vault.list_secrets secret/apps"],
    args: z.object({ path, default: fallback, keys_only: arg.flag.default(false).describe('Return the list itself.') }),
    run: (args, context) =>
      orDefault('list secrets', args.default, async () => {
        const path = (await locateSecret(context, args.path)).pathFor('metadata');
        const answer = await askVault(context, { method: 'GET', path, query: { list: 'true' } });
        return lookup(answer, args.keys_only ? 'data:keys' : 'data') ?? null;
      }),
  }),
  write_secret: defineFunction({
    doc: "Replaces a secret by these keys. Returns Vault's answer, True if it has none, or False.",
    examples: ["salt '*' vault.write_secret secret/db user=shop port=5432"],
    args: z.object({ path, kwargs: keys }),
    keywords: 'kwargs',
    run: ({ path, kwargs }, context) => orFalse('write', context, () => writeSecret(context, path, kwargs)),
  }),
  write_raw: defineFunction({
    doc: 'As `vault.write_secret`, with the keys as one mapping.',
    args: z.object({ path, raw: arg.mapping.describe('The keys.') }),
    run: ({ path, raw }, context) => orFalse('write', context, () => writeSecret(context, path, raw)),
  }),
  patch_secret: defineFunction({
    doc: 'Changes some keys of a secret that exists, which it reads first. None removes a key.',
    examples: ['salt web1 vault.patch_secret secret/db port=5433'],
    args: z.object({ path, kwargs: keys }),
    keywords: 'kwargs',
    run: ({ path, kwargs }, context) =>
      orFalse('patch', context, async () => {
        const { data, whole } = await readSecret(context, path);
        return writeSecret(context, path, patched(data, kwargs), lookup(whole, 'metadata:version'));
      }),
  }),
  delete_secret: defineFunction({
    doc: 'Deletes a secret. In KV 2 that can be undone.',
    examples: ['salt web1 vault.delete_secret secret/db'],
    args: z.object({ path, args: versions.describe('For KV 2, the versions; else the latest.') }),
    rest: 'args',
    run: ({ path, args }, context) =>
      orFalse('delete', context, async () =>
        args.length > 0
          ? changeVersions(context, path, 'delete', args)
          : tell(context, 'DELETE', (await locateSecret(context, path)).pathFor('data')),
      ),
  }),
  destroy_secret: defineFunction({
    doc: 'Removes versions of a KV 2 secret for good.',
    examples: ['salt web1 vault.destroy_secret secret/db 1 2'],
    args: z.object({ path, args: versions.describe('The versions.') }),
    rest: 'args',
    run: ({ path, args }, context) => orFalse('destroy', context, () => changeVersions(context, path, 'destroy', args)),
  }),
  policy_fetch: defineFunction({
    doc: "A policy's rules, or None.",
    examples: ['salt web1 vault.policy_fetch saltstack/minions'],
    args: z.object({ policy }),
    run: ({ policy }, context) =>
      orDefault('get policy', null, async () =>
        str(lookup(await askVault(context, { method: 'GET', path: `sys/policy/${policy}` }), 'data:rules') ?? ''),
      ),
  }),
  policy_write: defineFunction({
    doc: 'Creates or replaces a policy.',
    args: z.object({ policy, rules: arg.text.describe('Its rules, in HCL.') }),
    run: ({ policy, rules }, context) => tell(context, 'PUT', `sys/policy/${policy}`, { policy: rules }),
  }),
  policy_delete: defineFunction({
    doc: 'Removes a policy.',
    args: z.object({ policy }),
    run: ({ policy }, context) => tell(context, 'DELETE', `sys/policy/${policy}`),
  }),
  policies_list: defineFunction({
    doc: 'The names of all policies.',
    run: async (_args, context) =>
      lookup(await askVault(context, { method: 'GET', path: 'sys/policy' }), 'data:policies'),
  }),
  query: defineFunction({
    doc: "Sends any request to Vault's API, and returns its answer.",
    examples: ["salt '*' vault.query GET auth/token/lookup-self"],
    args: z.object({
      method: arg.text.describe('The HTTP method.'),
      endpoint: arg.text.describe('The path below `/v1/`.'),
      payload: arg.mapping.optional().describe("The body or, for GET, the URL's query."),
    }),
    async run({ method, endpoint, payload }, context) {
      const query = payload && Object.fromEntries(Array.from(payload, ([name, value]) => [str(name), str(value)]));
      const sent = method.toUpperCase() === 'GET' ? { query } : { body: payload };
      const answer = await askVault(context, { method: method.toUpperCase(), path: endpoint, ...sent });
      return answer.size === 0 || answer;
    },
  }),
  clear_token_cache: clearToken,
};
