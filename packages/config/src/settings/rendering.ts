import type * as z from 'zod';
import { kind } from './kinds.ts';

export const renderSettings = {
  renderer: kind.text.default('jinja|yaml').describe('The renderers of a file that has no `#!` line.'),
  renderer_whitelist: kind
    .listOf(kind.text)
    .default([])
    .describe('If not empty, the only renderers that a file may use.'),
  renderer_blacklist: kind.listOf(kind.text).default([]).describe('Renderers that no file may use.'),
  jinja_env: kind.mapping.default(new Map()).describe('Jinja options for templates other than SLS files.'),
  jinja_sls_env: kind.mapping.default(new Map()).describe('Jinja options for SLS files.'),
  allow_undefined: kind.flag.default(false).describe('An undefined name in a template prints as nothing.'),
  gpg_keydir: kind.text
    .optional()
    .describe('The GnuPG home of the `gpg` renderer. By default `gpgkeys` beside the config.'),
  gpg_decrypt_must_succeed: kind.flag.default(false).describe('Fail a render when a GnuPG block cannot be decrypted.'),
};

export type RenderSettings = z.output<z.ZodObject<typeof renderSettings>>;
