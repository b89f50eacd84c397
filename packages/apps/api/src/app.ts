import type { Credentials, Login } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyTypeProvider,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type * as z from 'zod';
import type { ApiSettings } from './settings.ts';

interface ZodTypes extends FastifyTypeProvider {
  validator: this['schema'] extends z.ZodType ? z.output<this['schema']> : unknown;
  serializer: unknown;
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypes
>;

/** What all routes share. */
export interface Site {
  readonly master: MasterSettings;
  readonly settings: ApiSettings;
  readonly log: Logger;
  /** The folder of the console's files. */
  readonly consoleDir: string;
  /** Reloads if the master has. */
  catchUp?(): Promise<void>;
}

/**
 * Where a route looks for its caller's credentials. A route that names none needs a `session`, so that one which
 * is added without thought is closed.
 */
export type Entry =
  /** A token in a header or the cookie. */
  | 'session'
  /** Or in the address, since a browser can give a stream no header. */
  | 'stream'
  /** Or a password by HTTP Basic, since a scraper cannot log in. */
  | 'scraper'
  /** The handler takes them from the body. */
  | 'body'
  | 'open';

declare module 'fastify' {
  interface FastifyContextConfig {
    entry?: Entry;
    /** It answers with neither JSON nor YAML, whatever `Accept` says. */
    hasOwnFormat?: boolean;
  }

  interface FastifyRequest {
    /** Set once the master has taken the credentials, on the routes that have them outside the body. */
    caller?: { readonly credentials: Credentials; readonly login: Login };
    /** The body as it was sent. */
    bodyText: string;
  }
}
