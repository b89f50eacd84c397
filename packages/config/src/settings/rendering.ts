import { kind } from './kinds.ts';
import { optional, setting, type ValuesOf } from './setting.ts';

export const renderSettings = {
  renderer: setting(kind.text, 'jinja|yaml', 'The renderers of a file that has no `#!` line.'),
  renderer_whitelist: setting(kind.texts, [], 'If not empty, the only renderers that a file may use.'),
  renderer_blacklist: setting(kind.texts, [], 'Renderers that no file may use.'),
  jinja_env: setting(kind.mapping, new Map(), 'Jinja options for templates other than SLS files.'),
  jinja_sls_env: setting(kind.mapping, new Map(), 'Jinja options for SLS files.'),
  allow_undefined: setting(kind.flag, false, 'An undefined name in a template prints as nothing.'),
  gpg_keydir: optional(kind.text, 'The GnuPG home of the `gpg` renderer. By default `gpgkeys` beside the config.'),
  gpg_decrypt_must_succeed: setting(kind.flag, false, 'Fail a render when a GnuPG block cannot be decrypted.'),
};

export type RenderSettings = ValuesOf<typeof renderSettings>;
