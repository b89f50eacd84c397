import type { LocalRequestName, LocalRequests, ResultPart } from '@saltern/client';
import type { Loose } from '@saltern/values';
import type * as z from 'zod';
import type { Authenticator } from './access/authenticator.ts';
import type { Principal } from './access/principal.ts';
import type { MasterParts } from './parts.ts';

export const MAX_BACKLOG_BYTES = 64 * 2 ** 20;

export interface Answer<Item = Loose> {
  /** It never drops an item. While the reader is behind, one that can be made `again` from the store is not kept. */
  send(item: Item, again?: () => Promise<Item>): void;
  /** The memory that items take while they wait for the reader. Whoever sends without an end must look at it. */
  readonly backlogBytes: number;
  /** Resolves when the reader has caught up. */
  drained(): Promise<void>;
  readonly closed: AbortSignal;
}

/** One request on a local socket, once it is known whose it is. */
export interface Exchange<Item> {
  readonly parts: MasterParts;
  readonly authenticator: Authenticator;
  readonly principal: Principal;
  readonly answer: Answer<Item>;
}

export type Handlers<Names extends LocalRequestName = LocalRequestName> = {
  readonly [Name in Names]: {
    /** Who reaches the handler at all. The master's own user always does. */
    readonly openTo: 'owner' | 'users' | 'anybody';
    readonly schema: z.ZodType<LocalRequests[Name][0]>;
    handle(
      asked: LocalRequests[Name][0],
      exchange: Exchange<LocalRequests[Name][1] | ResultPart>,
    ): void | Promise<void>;
  };
};
