import { arg, parseOptions } from '@saltern/arguments';
import type { Logger, MasterSettings } from '@saltern/config';
import { isMapping, str, UserError } from '@saltern/values';
import * as z from 'zod';

const urlPath = arg.text
  .refine((path) => /^[\w/.~-]*$/.test(path), 'must be a path of letters, digits and / . _ ~ -')
  .transform((path) => `/${path}`.replace(/\/+/g, '/').replace(/\/$/, ''));

const subPath = urlPath.refine((path) => path !== '', 'must not be /');
const addresses = arg.list(arg.text);

export const apiSchema = z.object({
  port: arg.integer
    .refine((port) => arg.port.safeParse(port).success, 'must be a port number')
    .describe('The port to listen on.'),
  host: arg.text.default('0.0.0.0').describe('The address to listen on.'),
  ssl_crt: arg.text
    .optional()
    .describe('The certificate, as a PEM file. A reload reads it again, with its key and chain.'),
  ssl_key: arg.text.optional().describe('Its private key, as a PEM file.'),
  ssl_chain: arg.text.optional().describe('Intermediate certificates, as a PEM file.'),
  disable_ssl: arg.flag.default(false).describe('Speak plain HTTP, for use behind a proxy.'),
  root_prefix: urlPath.default('').describe('A path before every route, such as that of a proxy.'),
  webhook_url: subPath.default('/hook').describe('The path that takes webhooks.'),
  // The master reads this one too, and only as a real True.
  webhook_disable_auth: arg.strictFlag.default(false).describe('Let anybody send webhooks. The master reads this too.'),
  enable_sessions: arg.flag.default(true).describe('With False there is no cookie, and so no console.'),
  max_request_body_size: arg.oneOrMore
    .default(2 ** 20)
    .describe('In bytes. A login, and YAML that comes without a token in its headers, can have 16 KiB.'),
  // Each may have another to the master, and the unit allows 16,384 descriptors.
  max_connections: arg.oneOrMore.default(8000).describe('A connection past this is closed at once.'),
  // Room for all streams of events, and as many other requests, through one proxy.
  max_connections_per_address: arg.oneOrMore.default(2000).describe('The same for one address. A proxy counts as one.'),
  socket_queue_size: arg.integer.default(511).describe('Connections that may wait to be accepted.'),
  authorized_ips: addresses.optional().describe('The only addresses that are answered.'),
  api_acl: z
    .preprocess(
      (input) => (isMapping(input) ? input.get('users') : input),
      z.map(arg.text, addresses, "must have 'users', each with a list of addresses"),
    )
    .optional()
    .meta({ type: 'mapping' })
    .describe("As `{users: {NAME: [ADDRESS]}}`, from where each user may log in. `'*'` is any user or address."),
  trusted_proxies: addresses.default([]).describe('Addresses or networks whose `X-Forwarded-*` headers are believed.'),
  log_access_file: arg.text
    .optional()
    .describe('Gets a line for each request. It has the route and not the URL, which may hold a token.'),
  static: arg.text.optional().describe('A folder of files that anybody may read.'),
  static_path: subPath.default('/static').describe('Where that folder is served.'),
  app: arg.text.optional().describe('One page of your own, which anybody may read.'),
  app_path: subPath.default('/app').describe('The path at and below which that page is served.'),
});

/** The block `rest_cherrypy`. */
export type ApiSettings = z.output<typeof apiSchema>;

export function apiSettingsOf({ rest_cherrypy: block }: MasterSettings, log: Logger): ApiSettings {
  if (!block) {
    throw new UserError("The master's config has no block 'rest_cherrypy'", {
      hint: "Give it a 'port', and 'ssl_crt' and 'ssl_key'.",
    });
  }
  // An option that we lack needs no warning if it is off.
  const given = [...block].filter(([key, value]) => value !== null && (value !== false || str(key) in apiSchema.shape));
  const data = parseOptions(apiSchema, new Map(given), log.warn, 'rest_cherrypy');
  if (!data.disable_ssl && !(data.ssl_crt && data.ssl_key)) {
    throw new UserError("rest_cherrypy needs 'ssl_crt' and 'ssl_key'", {
      hint: "'disable_ssl: True' does without, and sends passwords in the clear.",
    });
  }
  return data;
}
