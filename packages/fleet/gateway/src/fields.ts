import * as z from 'zod';
import { ENCRYPTIONS, type Encryption, SIGNINGS, type Signing } from './wire/rsa.ts';

/** Python sends None, or an empty text, for what it does not have. */
export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text || undefined);

/** Bytes that happen to be UTF-8 arrive as text. */
export const binary = z
  .union([z.string(), z.instanceof(Uint8Array)])
  .transform((given) => (Buffer.isBuffer(given) ? given : Buffer.from(given)));

/** The master signs what it echoes, so this may be nothing else. */
export const nonce = z.string().regex(/^[0-9a-f]{32}$/);

/** Releases before 3006.9 name no algorithms. */
export const algorithms = {
  enc_algo: z.enum(Object.keys(ENCRYPTIONS) as Encryption[]).default('OAEP-SHA1'),
  sig_algo: z.enum(Object.keys(SIGNINGS) as Signing[]).default('PKCS1v15-SHA1'),
};
