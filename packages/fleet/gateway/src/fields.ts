import * as z from 'zod';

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
