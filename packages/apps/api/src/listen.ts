import { readFileSync, watchFile } from 'node:fs';
import { createSecureContext, type SecureContextOptions, type Server } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { AUTO_WARNING } from '@saltern/client';
import { type Logger, type MasterSettings, reloadMarkIn } from '@saltern/config';
import { describeError, didYouMean, messageOf, repr, UserError } from '@saltern/values';
import type { App, Site } from './app.ts';
import { CLIENTS } from './lowstate.ts';
import { reloadStampOf } from './master-link.ts';
import { buildServer } from './server.ts';
import { type ApiSettings, apiSettingsOf } from './settings.ts';

interface ApiOptions {
  /** The folder of the console's files. */
  readonly consoleDir: string;
  /** From the config as it is now. */
  readSettings(): Promise<MasterSettings>;
}

interface RunningApi {
  /** Reads the certificate and who may do what again, as it does by itself when the master reloads. */
  reload(): Promise<void>;
  stop(): Promise<void>;
}

const RELOADED = ['ssl_crt', 'ssl_key', 'ssl_chain', 'authorized_ips', 'api_acl'] as const;
const NOTICE_RELOAD_MS = 1000;

function tlsOf({ disable_ssl, ssl_crt = '', ssl_key = '', ssl_chain }: ApiSettings): SecureContextOptions | undefined {
  if (disable_ssl) return undefined;
  try {
    const cert = [ssl_crt, ssl_chain].flatMap((path) => (path ? readFileSync(path, 'utf8') : [])).join('\n');
    const tls = { cert, key: readFileSync(ssl_key) };
    createSecureContext(tls);
    return tls;
  } catch (cause) {
    throw new UserError(`Cannot use the certificate ${ssl_crt} with the key ${ssl_key}: ${messageOf(cause)}`, {
      cause,
    });
  }
}

function warnOfRisks(
  { external_auth, netapi_enable_clients }: MasterSettings,
  settings: ApiSettings,
  log: Logger,
): void {
  if (external_auth.has('auto')) log.error(AUTO_WARNING);
  if (external_auth.size === 0) log.warn("The master's config has no 'external_auth', so nobody can log in");
  if (netapi_enable_clients.length === 0) log.warn("'netapi_enable_clients' is empty, so no command can be run");
  for (const client of netapi_enable_clients.filter((name) => !CLIENTS.includes(name)))
    log.warn(`Saltern has no client '${client}'. ${didYouMean(client, CLIENTS) ?? ''}`.trim());
  if (settings.disable_ssl && !/^(127\.|::1$|localhost$)/.test(settings.host))
    log.warn("With 'disable_ssl', passwords and tokens cross the network in the clear");
}

/** A reader that has stopped reading would never answer a polite close. */
function endWebSockets(app: App): void {
  for (const client of app.websocketServer.clients) client.terminate();
}

/** Throws before it has changed anything. */
function takeOver(app: App, { master, settings, log }: Site, nextMaster: MasterSettings): void {
  const next = apiSettingsOf(nextMaster, log);
  const tls = settings.disable_ssl ? undefined : tlsOf(next);
  if (tls) (app.server as unknown as Server).setSecureContext(tls);
  const hasOtherAddresses = !isDeepStrictEqual(settings.authorized_ips, next.authorized_ips);
  const { external_auth, netapi_enable_clients } = nextMaster;
  Object.assign(master, { external_auth, netapi_enable_clients });
  Object.assign(settings, Object.fromEntries(RELOADED.map((key) => [key, next[key]])));
  // Behind a proxy, a connection does not tell whose it is.
  if (hasOtherAddresses) {
    endWebSockets(app);
    app.server.closeAllConnections();
  }
  warnOfRisks(master, settings, log);
  const keys = Object.keys({ ...settings, ...next }) as (keyof ApiSettings)[];
  const unheeded = keys.filter((key) => !isDeepStrictEqual(settings[key], next[key]));
  log.info('Reloaded the config');
  if (unheeded.length > 0) log.warn(`A restart is needed for the changes to ${unheeded.map(repr).join(', ')}`);
}

/** It holds no state, and may start before the master does. */
export async function startApi(master: MasterSettings, log: Logger, options: ApiOptions): Promise<RunningApi> {
  const settings = apiSettingsOf(master, log);
  const { host, port, socket_queue_size, root_prefix } = settings;
  const tls = tlsOf(settings);
  warnOfRisks(master, settings, log);

  let stamp = reloadStampOf(master.sock_dir);
  let reloading = Promise.resolve();
  function reload(): Promise<void> {
    stamp = reloadStampOf(master.sock_dir);
    const done = reloading.then(async () => takeOver(app, site, await options.readSettings()));
    reloading = done.catch(() => {});
    return done;
  }
  function catchUp(): Promise<void> {
    if (stamp !== reloadStampOf(master.sock_dir))
      reload().catch((error) => log.error(`Cannot reload, so the old config stays in force: ${describeError(error)}`));
    return reloading;
  }

  const site = { master, settings, log, consoleDir: options.consoleDir, catchUp };
  const app = await buildServer(site, tls);
  await app.listen({ host, port, backlog: socket_queue_size }).catch((cause) => {
    if (!('syscall' in cause)) throw cause;
    throw new UserError(`Cannot listen on ${host}:${port}: ${messageOf(cause)}`, { cause });
  });
  log.info(`Listening on ${tls ? 'https' : 'http'}://${host}:${port}${root_prefix}/`);
  // Each request looks too. This is for the streams that are open.
  watchFile(reloadMarkIn(master.sock_dir), { interval: NOTICE_RELOAD_MS, persistent: false }, catchUp);
  return {
    reload,
    async stop() {
      endWebSockets(app);
      await app.close();
    },
  };
}
