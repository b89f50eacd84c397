import { connect, isIP, type Socket } from 'node:net';
import { type ConnectionOptions, connect as connectTls, type SecureContext } from 'node:tls';
import { timerMs, UserError } from '@saltern/values';
import { Client, type DN, type Entry, NoSuchObjectError, ResultCodeError, type SearchOptions } from 'ldapts';
import type { LdapOptions } from './options.ts';

/**
 * The results of a bind that are about the user: a locked account (19 and 53 in FreeIPA), no such entry, a name that
 * is no DN, an entry without a password, and a wrong password.
 */
const REFUSALS = [19, 32, 34, 48, 49, 53];
const PAGE_SIZE = 500;

export class TimeoutError extends UserError {}

export interface Connection {
  /** False if the directory refuses them. */
  binds(name: string, password: string): Promise<boolean>;
  /** All pages. A reference to another server is not followed, since that would hand it a password. */
  search(base: string, options: SearchOptions): Promise<Entry[]>;
}

function connectionOver(client: Client): Connection {
  return {
    async binds(name, password) {
      // A bind without a password is an anonymous one, and succeeds.
      if (password === '') return false;
      try {
        // The library would take the text `EXTERNAL` or `PLAIN` for a SASL mechanism.
        await client.bind({ toString: () => name } as DN, password);
        return true;
      } catch (error) {
        if (error instanceof ResultCodeError && REFUSALS.includes(error.code)) return false;
        throw error;
      }
    },
    async search(base, options) {
      try {
        return (await client.search(base, { paged: { pageSize: PAGE_SIZE }, ...options })).searchEntries;
      } catch (error) {
        if (error instanceof NoSuchObjectError) return [];
        throw error;
      }
    },
  };
}

/** One connection for one piece of work, and one time limit for all of it. */
export async function withConnection<T>(
  url: URL,
  { startsTls, verifies, timeoutMs }: LdapOptions,
  trust: () => Promise<SecureContext>,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const isLdaps = url.protocol === 'ldaps:';
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const tls: ConnectionOptions = {
    host,
    servername: isIP(host) ? undefined : host,
    rejectUnauthorized: verifies,
    secureContext: isLdaps || startsTls ? await trust() : undefined,
  };
  let socket: Socket | undefined;
  const open = (port: number): Socket => {
    // The library would connect again by itself, with neither StartTLS nor the bind.
    if (socket) throw new UserError('It closed the connection');
    socket = (isLdaps ? connectTls({ ...tls, port }) : connect({ host, port })).setNoDelay();
    return socket;
  };
  const opener = { [isLdaps ? 'createSecureConnection' : 'createConnection']: open };
  const client = new Client({ url: url.href, ...opener });
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      timer = setTimeout(
        () => reject(new TimeoutError(`It took more than ${timeoutMs / 1000} seconds`)),
        timerMs(timeoutMs),
      );
      Promise.resolve(startsTls && client.startTLS({ ...tls }))
        .then(() => work(connectionOver(client)))
        .then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    client.unbind().catch(() => {});
    socket?.destroy();
  }
}
