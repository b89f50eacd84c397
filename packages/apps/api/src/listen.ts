import { readFileSync } from 'node:fs';
import { createSecureContext, type SecureContextOptions, type Server } from 'node:tls';
import { AUTO_WARNING } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import { didYouMean, messageOf, UserError } from '@saltern/values';
import { CLIENTS } from './lowstate.ts';
import { buildServer } from './server.ts';
import { type ApiSettings, apiSettingsOf } from './settings.ts';

export interface ApiOptions {
  /** The folder of the console's files. */
  readonly consoleDir: string;
}

export interface RunningApi {
  /** Reads the certificate and its key again. Open connections stay. */
  renewCertificate(): void;
  stop(): Promise<void>;
}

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

/** It holds no state, and may start before the master does. */
export async function startApi(master: MasterSettings, log: Logger, { consoleDir }: ApiOptions): Promise<RunningApi> {
  const settings = apiSettingsOf(master, log);
  const { host, port, socket_queue_size, root_prefix } = settings;
  const tls = tlsOf(settings);
  warnOfRisks(master, settings, log);
  const app = await buildServer({ master, settings, log, consoleDir }, tls);
  await app.listen({ host, port, backlog: socket_queue_size }).catch((cause) => {
    if (!('syscall' in cause)) throw cause;
    throw new UserError(`Cannot listen on ${host}:${port}: ${messageOf(cause)}`, { cause });
  });
  log.info(`Listening on ${tls ? 'https' : 'http'}://${host}:${port}${root_prefix}/`);
  return {
    renewCertificate() {
      const renewed = tlsOf(settings);
      if (renewed) (app.server as unknown as Server).setSecureContext(renewed);
    },
    async stop() {
      // A reader that has stopped reading would never answer a polite close.
      for (const client of app.websocketServer.clients) client.terminate();
      await app.close();
    },
  };
}
