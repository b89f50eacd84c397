import { fields } from '@saltern/bus';
import type { Loose, Value } from '@saltern/values';
import type * as z from 'zod';
import type { SaltMinion } from '../salt-minion.ts';
import type { AesKey } from '../wire/aes-key.ts';
import type { Encryption, Signing } from '../wire/rsa.ts';

export interface Request {
  readonly minion: SaltMinion;
  /** The one that the request came under, which may have been replaced since. */
  readonly key: AesKey;
  readonly nonce: string;
  readonly enc_algo: Encryption;
  readonly sig_algo: Signing;
}

/** Gives the answer as it goes on the wire. */
export type Command = (load: Value, request: Request) => Promise<Loose>;

/** The closed table of what a Salt minion can ask, by Salt's names. */
export type Commands = Readonly<Record<string, Command>>;

export function defineCommand<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (load: z.output<z.ZodObject<Shape>>, minion: SaltMinion) => Promise<Loose>,
): Command {
  const schema = fields(shape);
  return async (load, { minion, key, nonce }) => key.seal(await run(schema.parse(load), minion), nonce);
}
