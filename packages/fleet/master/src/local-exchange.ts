import type { LocalRequestName, LocalRequests, ResultPart } from '@saltern/client';
import type * as z from 'zod';
import type { Authenticator } from './access/authenticator.ts';
import type { Principal } from './access/principal.ts';
import type { Answer } from './local-answer.ts';
import type { MasterParts } from './parts.ts';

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
