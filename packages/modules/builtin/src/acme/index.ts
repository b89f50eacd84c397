import { X509Certificate } from 'node:crypto';
import {
  arg,
  defineFunction,
  defineState,
  type FileReader,
  findOwner,
  ifFails,
  modeArg,
  planned,
  refused,
  settled,
  step,
} from '@saltern/kit';
import { DAY_MS } from '@saltern/values';
import * as z from 'zod';

const domain = arg.text.refine((name) => /^[\w*][\w.-]*$/.test(name), 'must be a domain name');
const renew = z
  .union([arg.count, arg.oneOf('force'), arg.flag], 'must be a number of days, or force')
  .meta({ type: 'integer' })
  .optional()
  .describe('Renew this many days before it expires. With `force`, on every run.');
const optional = (doc: string) => arg.text.optional().describe(doc);

const certArgs = z.object({
  name: domain.describe('The first domain.'),
  aliases: arg.list(domain).default([]).describe('Further domains.'),
  email: optional("The account's address."),
  webroot: z
    .union([z.boolean(), arg.text], 'must be a folder')
    .meta({ type: 'text' })
    .optional()
    .describe('The folder that a running web server shows for the domains. Without it, Certbot listens itself.'),
  test_cert: arg.flag.default(false).describe("Use Let's Encrypt's staging server."),
  renew,
  keysize: arg.integer.optional().describe('Make an RSA key of this many bits.'),
  server: optional("The URL of another authority's directory."),
  owner: arg.text.default('root').describe('The owner of the private key.'),
  group: arg.text.default('root').describe('Its group.'),
  mode: modeArg.default(0o640).describe('Its mode.'),
  certname: domain.optional().describe('The folder in /etc/letsencrypt/live; else `name`.'),
  preferred_challenges: optional('Such as `http` or `dns`, with commas.'),
  tls_sni_01_port: arg.ignored(),
  tls_sni_01_address: arg.ignored(),
  http_01_port: arg.port.optional().describe('Where Certbot listens.'),
  http_01_address: optional('The same.'),
  dns_plugin: optional("One of Certbot's DNS plugins, such as `cloudflare`."),
  dns_plugin_credentials: optional("That plugin's file of credentials."),
});

const livePath = (certname: string, part: string): string => `/etc/letsencrypt/live/${certname}/${part}.pem`;

function certificateOf(files: FileReader, certname: string) {
  const bytes = files.read(livePath(certname, 'cert'));
  if (!bytes) return undefined;
  const { validTo, subjectAltName = '' } = new X509Certificate(bytes);
  return {
    not_after: Date.parse(validTo) / 1000,
    subject_alt_names: subjectAltName.match(/(?<=DNS:)[^,]+/g) ?? ([] as string[]),
  };
}

const isDue = (notAfter: number, days: z.output<typeof renew>, nowMs: number): boolean =>
  days === true || days === 'force' || notAfter * 1000 - Number(days ?? 0) * DAY_MS <= nowMs;

function certbot(args: z.output<typeof certArgs>): string[] {
  const { name, webroot, dns_plugin: plugin } = args;
  const options = {
    'cert-name': args.certname ?? name,
    domains: [name, ...args.aliases].join(),
    authenticator: webroot ? 'webroot' : plugin ? `dns-${plugin}` : 'standalone',
    'webroot-path': typeof webroot === 'string' ? webroot : undefined,
    [`dns-${plugin}-credentials`]: plugin && args.dns_plugin_credentials,
    server: args.server,
    email: args.email,
    'key-type': args.keysize && 'rsa',
    'rsa-key-size': args.keysize,
    'preferred-challenges': args.preferred_challenges,
    'http-01-port': args.http_01_port,
    'http-01-address': args.http_01_address,
  };
  return [
    ...'certbot certonly --non-interactive --agree-tos --force-renewal'.split(' '),
    ...(args.test_cert ? ['--test-cert'] : []),
    ...Object.entries(options).flatMap(([option, value]) => (value ? `--${option}=${value}` : [])),
  ];
}

const cert = defineState({
  doc:
    "Has Certbot get a certificate from Let's Encrypt or another ACME authority, and renew it. This agrees " +
    "to the authority's terms.\n\n" +
    'Certbot must be installed. It runs when the certificate is missing, lacks one of `aliases`, or ' +
    'expires within `renew` days.',
  examples: ['shop.example.org:\n  acme.cert:\n    - email: ops@example.org\n    - webroot: /srv/www\n    - renew: 21'],
  undoable: 'no',
  args: certArgs,
  inspect: ({ name, certname = name, owner, group }, { host }) => ({
    old: certificateOf(host.files, certname),
    owner: findOwner(host.accounts, { user: owner, group }),
    nowMs: Date.now(),
  }),
  plan(args, { old, owner: { uid, gid, missing }, nowMs }) {
    const { name, certname = name, mode } = args;
    if (args.server && args.test_cert) return refused('Use either server or test_cert, not both');
    const coversAll = [name, ...args.aliases].every((one) => old?.subject_alt_names.includes(one.toLowerCase()));
    if (old && coversAll && !isDue(old.not_after, args.renew, nowMs))
      return settled(`Certificate ${certname} exists and does not need renewal.`);
    const done = old ? 'renewed' : 'obtained';
    const steps = [
      ifFails(step.run(certbot(args)), { say: `Certificate ${name} renewal failed with` }),
      { action: { do: 'attributes', path: livePath(certname, 'privkey'), attributes: { uid, gid, mode } } } as const,
    ];
    return planned(steps, {
      would: `Certificate ${certname} would have been ${done}.`,
      did: `Certificate ${certname} ${done}`,
      preview: { old: 'current certificate', new: 'new certificate' },
      unmet: missing,
    });
  },
  conclude({ name, certname = name }, { host }, { old }) {
    const now = certificateOf(host.files, certname);
    return JSON.stringify(now) === JSON.stringify(old) ? {} : { changes: { old, new: now } };
  },
});

export const states = { cert };

const name = domain.describe('The folder in /etc/letsencrypt/live.');

export const functions = {
  has: defineFunction({
    doc: 'Whether Certbot has a certificate of this name.',
    examples: ["salt '*' acme.has shop.example.org"],
    args: z.object({ name }),
    run: (args, { host }) => certificateOf(host.files, args.name) !== undefined,
  }),
  needs_renewal: defineFunction({
    doc: 'Whether a certificate is missing, has expired, or expires within some days.',
    examples: ["salt '*' acme.needs_renewal shop.example.org window=21"],
    args: z.object({ name, window: renew }),
    run: (args, { host }) => isDue(certificateOf(host.files, args.name)?.not_after ?? 0, args.window, Date.now()),
  }),
};
