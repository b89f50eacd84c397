import { arg } from '@saltern/arguments';
import { flag, optional, setting, text, texts, type ValuesOf } from './setting.ts';

export const renderSettings = {
  renderer: setting(
    text,
    'jinja|yaml',
    'The renderers of a file that has no `#!` line. The old names `yaml_jinja` and `json_jinja` work too.',
  ),
  renderer_whitelist: setting(texts, [], 'If not empty, the only renderers that a file may use.'),
  disable_renders: setting(texts, [], 'As `renderer_blacklist`.'),
  renderer_blacklist: setting(
    texts,
    [],
    'Renderers that no file may use. `py` also forbids `pyobjects`, `pydsl` and `mako`. Neither list applies to the `template` of a state or function.',
  ),
  jinja_env: setting(() => arg.mapping, new Map(), 'Jinja options for templates other than SLS files.'),
  jinja_sls_env: setting(() => arg.mapping, new Map(), 'Jinja options for SLS files.'),
  jinja_trim_blocks: setting(flag, false, 'Sets `trim_blocks` in both `jinja_env` and `jinja_sls_env`.'),
  jinja_lstrip_blocks: setting(flag, false, 'Sets `lstrip_blocks` in both `jinja_env` and `jinja_sls_env`.'),
  allow_undefined: setting(flag, false, 'An undefined name in a template prints as nothing.'),
  gpg_keydir: optional(text, 'The GnuPG home of the `gpg` renderer. By default `gpgkeys` beside the config.'),
  gpg_decrypt_must_succeed: setting(
    flag,
    true,
    'Fail a render when a GnuPG message cannot be decrypted. With False, the message stays as it is and is logged.',
  ),
};

export type RenderSettings = ValuesOf<typeof renderSettings>;
