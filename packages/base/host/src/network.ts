import type { Resolver } from 'node:dns/promises';
import type { Duplex } from 'node:stream';

export interface HttpExchange {
  readonly url: URL;
  /** A Unix socket to reach the server by, in place of the URL's host. */
  readonly socketPath?: string;
  readonly method?: string;
  /** By their names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array | AsyncIterable<Uint8Array>;
  readonly tls?: {
    readonly rejectUnauthorized: boolean;
    readonly ca?: Buffer;
    readonly cert?: Buffer;
    readonly key?: Buffer;
  };
  readonly proxy?: { readonly host: string; readonly port: number; readonly headers: Record<string, string> };
  readonly connectSeconds: number;
  /** For the whole, to the end of the response. */
  readonly timeoutSeconds: number;
}

/** The caller reads it to its end, or destroys it. */
export interface HttpResponse extends AsyncIterable<Uint8Array> {
  readonly statusCode?: number;
  readonly statusMessage?: string;
  readonly headers: Readonly<Record<string, string | string[] | undefined>> & {
    readonly [Name in 'location' | 'etag' | 'content-type']?: string;
  };
  destroy(): void;
}

export type DnsResolver = Pick<Resolver, `resolve${4 | 6 | 'Ns' | 'Mx' | 'Txt'}` | 'reverse'>;

export interface LocalAddress {
  readonly version: 4 | 6;
  readonly address: string;
  readonly prefix: number;
  /** The interface's name, or an alias of it such as `eth0:1`. */
  readonly label: string;
}

export type Endpoint = { readonly path: string } | { readonly host: string; readonly port: number };

export interface NetworkReader {
  hostName(): string;
  /** With its domain, if the system's resolver knows one. */
  fullHostName(): Promise<string>;
  /** Those of the interfaces that have a carrier. */
  addresses(): LocalAddress[];
  /** By the system's resolver, which reads /etc/hosts too. The family 0 is either. */
  lookUp(name: string, family?: number): Promise<string[]>;
  /** Asks DNS alone: the server at this address, or else the machine's own. */
  resolver(options: { timeoutMs: number; tries: number; server?: string }): Promise<DnsResolver>;
  /** Whether a TCP connection is accepted. */
  accepts(address: string, port: number, timeoutMs: number): Promise<boolean>;
  /** A stream to a server, which the caller destroys. A state that inspects may only ask through it. */
  connect(endpoint: Endpoint, timeoutMs: number): Promise<Duplex>;
  /** One GET request, whose redirect is not followed. */
  get(request: Omit<HttpExchange, 'method' | 'body'>): Promise<HttpResponse>;
}

export interface Network extends NetworkReader {
  /** One request of any method, which may change something elsewhere. */
  send(request: HttpExchange): Promise<HttpResponse>;
}
