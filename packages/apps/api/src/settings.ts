import { arg, parseOptions } from '@saltern/arguments';
import type { Logger, MasterSettings } from '@saltern/config';
import { isMapping, str, UserError } from '@saltern/values';
import * as z from 'zod';

const urlPath = arg.text
  .refine((path) => /^[\w/.~-]*$/.test(path), 'must be a path of letters, digits and / . _ ~ -')
  .transform((path) => `/${path}`.replace(/\/+/g, '/').replace(/\/$/, ''));

const subPath = urlPath.refine((path) => path !== '', 'must not be /');
const addresses = arg.list(arg.text);

const schema = z.object({
  port: arg.integer.refine((port) => arg.port.safeParse(port).success, 'must be a port number'),
  host: arg.text.default('0.0.0.0'),
  ssl_crt: arg.text.optional(),
  ssl_key: arg.text.optional(),
  ssl_chain: arg.text.optional(),
  disable_ssl: arg.flag.default(false),
  root_prefix: urlPath.default(''),
  webhook_url: subPath.default('/hook'),
  // The master reads this one too, and only as a real True.
  webhook_disable_auth: arg.strictFlag.default(false),
  enable_sessions: arg.flag.default(true),
  max_request_body_size: arg.oneOrMore.default(2 ** 20),
  // Each may have another to the master, and the unit allows 16,384 descriptors.
  max_connections: arg.oneOrMore.default(8000),
  // Room for all streams of events, and as many other requests, through one proxy.
  max_connections_per_address: arg.oneOrMore.default(2000),
  socket_queue_size: arg.integer.default(511),
  authorized_ips: addresses.optional(),
  api_acl: z
    .preprocess(
      (input) => (isMapping(input) ? input.get('users') : input),
      z.map(arg.text, addresses, "must have 'users', each with a list of addresses"),
    )
    .optional(),
  trusted_proxies: addresses.default([]),
  log_access_file: arg.text.optional(),
  static: arg.text.optional(),
  static_path: subPath.default('/static'),
  app: arg.text.optional(),
  app_path: subPath.default('/app'),
});

/** The block `rest_cherrypy`. docs/api.md describes each key. */
export type ApiSettings = z.output<typeof schema>;

export function apiSettingsOf({ rest_cherrypy: block }: MasterSettings, log: Logger): ApiSettings {
  if (!block) {
    throw new UserError("The master's config has no block 'rest_cherrypy'", {
      hint: "Give it a 'port', and 'ssl_crt' and 'ssl_key'.",
    });
  }
  // An option that we lack needs no warning if it is off.
  const given = [...block].filter(([key, value]) => value !== null && (value !== false || str(key) in schema.shape));
  const data = parseOptions(schema, new Map(given), log.warn, 'rest_cherrypy');
  if (!data.disable_ssl && !(data.ssl_crt && data.ssl_key)) {
    throw new UserError("rest_cherrypy needs 'ssl_crt' and 'ssl_key'", {
      hint: "'disable_ssl: True' does without, and sends passwords in the clear.",
    });
  }
  return data;
}
