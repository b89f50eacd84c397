import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createSecureContext, type SecureContext } from 'node:tls';
import { SYSTEM_BUNDLES } from '@saltern/host';

/** Trusts the authorities in this file, or else the machine's. They are parsed once, which takes long. */
export function trustIn(file = SYSTEM_BUNDLES.find(existsSync)): () => Promise<SecureContext> {
  let context: SecureContext | undefined;
  return async () => {
    context ??= createSecureContext({ ca: file && (await readFile(file)) });
    return context;
  };
}
