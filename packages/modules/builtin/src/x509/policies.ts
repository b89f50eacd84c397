import { type ApplyContext, type Context, parseArguments, unsealed } from '@saltern/kit';
import { isMapping, isTruthy, lookup, lookupParts, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { type IssuingArgs, isField, issuingArgs, withPresentNames } from './arguments.ts';
import { listOf } from './extensions/notation.ts';
import { requestAt } from './issue.ts';
import { NAME_ARGUMENTS, nameFields } from './names.ts';

const schema = z.object(issuingArgs);
const isArgument = (key: Value): boolean => key !== 'fields' && Object.hasOwn(issuingArgs, str(key));
/** Settings of Salt's first module, and the one that only a request from a peer is held to. */
const OTHER_SETTINGS = ['minions', 'version', 'serial_bits'];

/** From the pillar, or else the config. Empty if there is none of that name. */
export async function findPolicy(context: Context | ApplyContext, name: string): Promise<Mapping> {
  const places = [await context.pillar(), context.opts];
  const found = places.map((data) => lookupParts(data, ['x509_signing_policies', name])).find(isTruthy) ?? null;
  const opened = 'state' in context ? await unsealed(found, context) : found;
  return withPresentNames(
    new Map(
      listOf(opened)
        .filter(isMapping)
        .flatMap((part) => [...part]),
    ),
  );
}

/** The arguments as one mapping, like a policy. */
export function requestOf({ host, opts }: Context, { fields, algorithm, ...args }: IssuingArgs): Mapping {
  const stated = [...Object.entries({ ...args, digest: algorithm ?? args.digest }), ...withPresentNames(fields)];
  const request = new Map(
    stated.filter(([key, value]) => value != null && (isArgument(key) || isField(key))) as [Value, Value][],
  );
  const hasSubject = ['subject', ...NAME_ARGUMENTS].some((key) => request.has(key));
  // Salt's first module takes the subject from a request, and its second does not.
  if (!args.csr || hasSubject || isTruthy(lookup(opts, 'features:x509_v2'))) return request;
  return new Map([...request, ...nameFields(requestAt(host.files, args.csr).subject)]);
}

function joinedSubject(asked: Value | undefined, policy: Mapping): Value {
  const fixed = policy.get('subject');
  if (NAME_ARGUMENTS.some((key) => policy.has(key))) return fixed ?? null;
  if (isMapping(fixed) && isMapping(asked)) return new Map([...asked, ...fixed]);
  if (Array.isArray(fixed) && Array.isArray(asked)) return [...fixed, ...asked];
  return fixed ?? asked ?? null;
}

export function underPolicy({ log }: Context, request: Mapping, policy: Mapping): IssuingArgs {
  const merged = new Map([...request, ...policy]).set('subject', joinedSubject(request.get('subject'), policy));
  // Else a request could outlast the policy's days.
  if (policy.has('days_valid') && !policy.has('not_after')) merged.delete('not_after');
  for (const key of policy.keys()) {
    if (!isArgument(key) && !isField(key) && !OTHER_SETTINGS.includes(str(key)))
      log.warn(`Saltern does not act on '${str(key)}' in a signing policy`);
  }
  const fields = new Map([...merged].filter(([key]) => isField(key)));
  return parseArguments(schema, {
    ...Object.fromEntries([...merged].filter(([key]) => isArgument(key))),
    fields,
  }) as IssuingArgs;
}

export async function localPolicy(context: Context, name?: string): Promise<Mapping> {
  const policy = name === undefined ? new Map() : await findPolicy(context, name);
  if (name !== undefined && policy.size === 0) throw new UserError(`There is no signing policy named ${name}`);
  return policy;
}

/** Without the key, which may be inline, and its passphrase. */
export const publicPart = (policy: Mapping): Mapping =>
  new Map([...policy].filter(([key]) => !/private_key|passphrase/.test(str(key))));
