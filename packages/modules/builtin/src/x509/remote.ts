import type { Extension } from '@peculiar/asn1-x509';
import { arg, type Context, defineFunction, masterOf } from '@saltern/kit';
import { isMapping, isTruthy, lookup, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { type CertificateArgs, type IssuingArgs, isField, withPresentNames } from './arguments.ts';
import { describeExtension, nameOfExtension } from './extensions/all.ts';
import { listOf } from './extensions/notation.ts';
import { type Cert, certificatePem, chainIn, csrFormat } from './formats/documents.ts';
import { findPublicKey, isSameKey, publicPem } from './formats/keys.ts';
import { inlineBytes, isPem } from './formats/pem.ts';
import { certificateAt, draftCertificate, issueCertificate, requestAt, subjectKeyOf } from './issue.ts';
import { findPolicy, localPolicy, publicPart, requestOf, underPolicy } from './policies.ts';

// Both ends of having a certificate signed by another minion.

const TERMS = ['subject', 'digest', 'serial_number', 'not_before', 'not_after', 'days_valid'];

/** All that passes between the two, beside a public key and a request: no private key, no passphrase and no path. */
const termsIn = (request: Mapping): Mapping =>
  new Map([...request].filter(([key, value]) => value !== null && (isField(key) || TERMS.includes(str(key)))));

type Signing = Pick<CertificateArgs, 'ca_server' | 'signing_policy' | 'timeout'>;

async function askAuthority(
  context: Context,
  signing: Signing,
  request: Mapping,
  isForPolicy: boolean,
): Promise<Value> {
  const { ca_server: target = '', signing_policy: policy, timeout: timeoutSeconds } = signing;
  if (policy === undefined)
    throw new UserError('signing_policy must be specified to request a certificate from a remote ca_server');
  const call = { fun: 'x509.sign_remote_certificate', args: [policy, request, isForPolicy], kwargs: new Map() };
  const { refusal, returns } = await masterOf(context, 'ca_server').publish({
    target,
    targetType: 'glob',
    call,
    timeoutSeconds,
  });
  const answer = returns[0]?.value;
  if (answer === undefined) {
    const advice = 'Salt master must permit peers to call the sign_remote_certificate function.';
    throw new UserError(['ca_server did not respond.', advice, refusal].filter(Boolean).join(' '));
  }
  if (!isMapping(answer) || !answer.has('data'))
    throw new UserError(`Received invalid return value from ca_server: ${str(answer)}`);
  const errors = listOf(answer.get('errors')).map(str);
  if (errors.length > 0) throw new UserError(['ca_server reported errors:', ...errors].join('\n'));
  return answer.get('data') ?? null;
}

/** The terms of a CA's policy, and its certificate. */
async function remotePolicy(context: Context, signing: Signing): Promise<Mapping> {
  const given = await askAuthority(context, signing, new Map(), true);
  const policy = withPresentNames(isMapping(given) ? given : new Map());
  const certificate = policy.get('signing_cert');
  return certificate ? policy.set('signing_cert', certificatePem(chainIn(inlineBytes(certificate))[0])) : policy;
}

/** What a certificate would be made from, here or by its CA. */
export async function finalArguments(context: Context, args: CertificateArgs): Promise<IssuingArgs> {
  if (!args.ca_server)
    return underPolicy(context, requestOf(context, args), await localPolicy(context, args.signing_policy));
  const policy = await remotePolicy(context, args);
  const heeded = [...policy].filter(([key]) => isField(key) || [...TERMS, 'signing_cert'].includes(str(key)));
  return underPolicy(context, requestOf(context, args), new Map(heeded));
}

export async function obtainCertificate(context: Context, args: CertificateArgs): Promise<Cert> {
  if (!args.ca_server) return issueCertificate(context, await finalArguments(context, args));
  const { files } = context.host;
  const key = subjectKeyOf(files, args);
  if (key === undefined) throw new UserError('A certificate from a ca_server needs public_key, private_key or csr');
  const request = termsIn(requestOf(context, args)).set('public_key', publicPem(key));
  if (args.csr) request.set('csr', csrFormat.write(requestAt(files, args.csr).der, 'pem').toString());
  const [certificate] = chainIn(inlineBytes(await askAuthority(context, args, request, false)));
  if (!isSameKey(certificate.key, key)) throw new UserError('ca_server returned a certificate for another key');
  return certificate;
}

/** A target on grains or pillar is judged by the master, which has the caller's. */
async function isAmong(context: Context, target: Value, minion: string): Promise<boolean> {
  if (typeof target !== 'string')
    throw new UserError("The signing policy's minions must be a glob or a compound target");
  if (!/(?<![LE])@/.test(target)) {
    const matcher = target.includes('@') ? 'match.compound' : 'match.glob';
    return (await context.functions.call(matcher, [target], mapping({ minion_id: minion }))) === true;
  }
  const call = { fun: 'match.compound_matches', args: [target, minion], kwargs: new Map() };
  const { value, success } = await masterOf(context, 'A compound target').runner({ call, timeoutSeconds: 20 });
  if (success) return lookup(value, 'res') === minion;
  throw new UserError(
    'Could not check minion match for compound expression. Is this minion allowed to run `match.compound_matches` on the master?',
  );
}

async function permittedPolicy(context: Context, name: string): Promise<Mapping> {
  const policy = await findPolicy(context, name);
  if (policy.size === 0) throw new UserError('signing_policy must be specified and defined on signing minion');
  const [minions, caller] = [policy.get('minions'), context.job.peer];
  if (minions === undefined) return policy;
  if (caller === undefined) throw new UserError('minion sending this request could not be identified');
  if (!(await isAmong(context, minions, caller)))
    throw new UserError('minion not permitted to use specified signing policy');
  policy.delete('minions');
  return policy;
}

/** A request's extensions are copied as they are, so one may come twice, or in bytes that only other programs read. */
const mayMakeAuthority = (extension: Extension): boolean =>
  nameOfExtension(extension) === 'basicConstraints' && describeExtension(extension).get('ca') !== false;

function signForPeer(context: Context, policy: Mapping, given: Mapping): Cert {
  const request = termsIn(withPresentNames(given));
  // As bytes, so that they cannot name a file of this machine.
  for (const name of ['public_key', 'csr'])
    if (isTruthy(given.get(name))) request.set(name, inlineBytes(given.get(name) ?? null));
  const key = request.get('public_key');
  // Opening PKCS#12 takes as much hashing as its maker likes.
  if (Buffer.isBuffer(key) && !isPem(key) && !findPublicKey(key))
    throw new UserError('public_key must be PEM, or a public key in DER');
  const args = underPolicy(context, request, policy);
  if (!args.signing_private_key || !args.signing_cert)
    throw new UserError('The signing policy needs signing_private_key and signing_cert');
  if (args.digest === 'sha1' && !policy.has('digest')) throw new UserError('Only the signing policy can choose sha1');
  const draft = draftCertificate(context.host.files, args);
  if (!policy.has('basicConstraints') && draft.extensions.some(mayMakeAuthority))
    throw new UserError("Only the signing policy's basicConstraints can make a CA");
  return issueCertificate(context, args, draft);
}

const sign_remote_certificate = defineFunction({
  doc:
    'Signs a certificate for the minion that calls this through `peer`, under a signing policy. ' +
    'Returns `data`, which is the certificate, and a list of `errors`.\n\n' +
    "Only the public key leaves the caller. The policy's settings win over the request's, and the caller " +
    "chooses what the policy leaves open. `nameConstraints` in the CA's own certificate limits the names.\n\n" +
    "The policy's `minions` is matched against the caller's id as the master knows it. Without it, every " +
    'minion that `peer` admits may use the policy. A compound target on grains or pillar is judged by the ' +
    'master, and the CA needs `match.compound_matches` in `peer_run`. A minion can set its own grains, so ' +
    'prefer ids or pillar.\n\n' +
    'A request cannot name a file of the CA, a signing key or a `copypath`. It cannot choose `sha1`, or ' +
    "outlast the policy's `days_valid`. It cannot make a CA, unless the policy's `basicConstraints` does. " +
    'A policy that other minions use cannot hold sealed values.\n\n' +
    'A stock Salt minion at either end needs `x509_v2`.',
  args: z.object({
    signing_policy: arg.text.describe('One of `x509_signing_policies`.'),
    kwargs: arg.mapping
      .default(new Map())
      .describe('The public key or request, the subject, the extensions and the times.'),
    get_signing_policy_only: arg.flag.default(false).describe('Return the policy, without its key, and sign nothing.'),
  }),
  async run({ signing_policy, kwargs, get_signing_policy_only }, context) {
    try {
      const policy = await permittedPolicy(context, signing_policy);
      if (!get_signing_policy_only) return { data: certificatePem(signForPeer(context, policy, kwargs)), errors: [] };
      const certificate = policy.get('signing_cert');
      if (certificate) policy.set('signing_cert', certificatePem(certificateAt(context.host.files, certificate)));
      return { data: publicPart(policy), errors: [] };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { data: null, errors: [error.message] };
    }
  },
});

const get_signing_policy = defineFunction({
  doc: 'A signing policy of this minion or of another, without its private key and passphrase.',
  examples: ["salt 'www1' x509.get_signing_policy www ca_server=ca"],
  args: z.object({
    signing_policy: arg.text.describe('Its name.'),
    ca_server: arg.text.optional().describe('The minion that has it.'),
  }),
  run: async (args, context) =>
    publicPart(
      await (args.ca_server
        ? remotePolicy(context, { ...args, timeout: 30 })
        : findPolicy(context, args.signing_policy)),
    ),
});

export const functions = { get_signing_policy, sign_remote_certificate };
