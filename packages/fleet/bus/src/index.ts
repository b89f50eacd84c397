import type { Connection, SignIn } from './connection.ts';
import type { BusServer, BusServerOptions } from './server.ts';

export type { Connection, SignIn } from './connection.ts';
export * from './connection-error.ts';
export * from './drift-messages.ts';
export { type Challenge, type Endorsement, endorsementText, type Refusal, VERSIONS } from './handshake.ts';
export { fetchMasterKey } from './key-port.ts';
export * from './messages.ts';
export type { BusListener, RequestHandlers, SaltCredentials, Session } from './peer.ts';
export type { BusServer } from './server.ts';
export * from './zmtp.ts';

// These are loaded on use, since most commands need just the table of messages.

export const connectToMaster = async (signIn: SignIn): Promise<Connection> =>
  new (await import('./connection.ts')).Connection(signIn);

export const listenOnBus = async (options: BusServerOptions): Promise<BusServer> =>
  (await import('./server.ts')).listenOnBus(options);
