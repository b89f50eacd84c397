import { arg } from '@saltern/arguments';
import type { Logger, MasterSettings } from '@saltern/config';
import { didYouMean, isMapping, str, UserError } from '@saltern/values';
import * as z from 'zod';

const urlPath = arg.text
  .pipe(z.string().regex(/^[\w/.~-]*$/, 'must be a path of letters, digits and / . _ ~ -'))
  .transform((path) => `/${path}`.replace(/\/+/g, '/').replace(/\/$/, ''));

const atLeastOne = arg.integer.pipe(z.int().min(1, 'must be at least 1'));
const addresses = arg.list(arg.text);

const schema = z.object({
  port: arg.integer.pipe(z.int().min(1, 'must be a port number').max(65_535, 'must be a port number')),
  host: arg.text.default('0.0.0.0'),
  ssl_crt: arg.text.optional(),
  ssl_key: arg.text.optional(),
  ssl_chain: arg.text.optional(),
  disable_ssl: arg.flag.default(false),
  root_prefix: urlPath.default(''),
  webhook_url: urlPath.pipe(z.string().min(1, 'must not be /')).default('/hook'),
  // The master reads this one too, and only as a real True.
  webhook_disable_auth: z.boolean('must be True or False').default(false),
  enable_sessions: arg.flag.default(true),
  max_request_body_size: atLeastOne.default(2 ** 20),
  // Each may have another to the master, and the unit allows 16,384 descriptors.
  max_connections: atLeastOne.default(8000),
  // Room for all streams of events, and as many other requests, through one proxy.
  max_connections_per_address: atLeastOne.default(2000),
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
  static_path: urlPath.pipe(z.string().min(1, 'must not be /')).default('/static'),
  app: arg.text.optional(),
  app_path: urlPath.pipe(z.string().min(1, 'must not be /')).default('/app'),
});

/** The block `rest_cherrypy`. docs/api.md describes each key. */
export type ApiSettings = z.output<typeof schema>;

export function apiSettingsOf({ rest_cherrypy: block }: MasterSettings, log: Logger): ApiSettings {
  if (!block) {
    throw new UserError("The master's config has no block 'rest_cherrypy'", {
      hint: "Give it a 'port', and 'ssl_crt' and 'ssl_key'.",
    });
  }
  const given = [...block].filter(([, value]) => value !== null).map(([key, value]) => [str(key), value] as const);
  const known = Object.keys(schema.shape);
  for (const [key, value] of given) {
    if (known.includes(key) || value === false) continue;
    log.warn(`Saltern does not act on '${key}' in rest_cherrypy. ${didYouMean(key, known) ?? ''}`.trim());
  }
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  const [issue] = error?.issues ?? [];
  if (!data) throw new UserError(`'${String(issue?.path[0])}' in rest_cherrypy ${issue?.message}`);
  if (!data.disable_ssl && !(data.ssl_crt && data.ssl_key)) {
    throw new UserError("rest_cherrypy needs 'ssl_crt' and 'ssl_key'", {
      hint: "'disable_ssl: True' does without, and sends passwords in the clear.",
    });
  }
  return data;
}
