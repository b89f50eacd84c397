import { arg } from '@saltern/arguments';
import { optional, setting, text, texts } from './setting.ts';

const folders = (what: string) => setting(texts, [], `Further folders of this machine with ${what} in Python.`);

export const pythonSettings = {
  python_executable: setting(text, 'python3', 'The Python that runs `.py` modules and `#!py` files, 3.6 or later.'),
  python_timeout: setting(
    () => arg.seconds,
    600,
    "How long one call may spend in Python, not counting Saltern's functions that it calls. 0 is no limit.",
  ),
  borrow_from: optional(
    () => text().refine((path) => path.startsWith('/'), 'must be an absolute path'),
    "A Python that has Salt's library, or its folder, such as `/opt/saltstack/salt`. What Saltern lacks comes from there, and all Python runs in it.",
  ),
  extension_modules: optional(
    text,
    'A folder of this machine with Python in `modules/`, `pillar/` and so on. It is used without a sync, which never writes there. One inside `cachedir` is ignored. Of two files with one name, that of a `*_dirs` setting wins, then the synced one.',
  ),
  module_dirs: folders('execution modules, or with folders such as `_states/`,'),
  states_dirs: folders('state modules'),
  grains_dirs: folders('grains'),
  utils_dirs: folders('helpers'),
  render_dirs: folders('renderers'),
  returner_dirs: folders('returners'),
  beacons_dirs: folders('beacons'),
  engines_dirs: folders('engines'),
  sdb_dirs: folders('sdb drivers'),
  serializers_dirs: folders('serializers'),
  outputter_dirs: folders('outputters'),
  pillar_dirs: folders('external pillars'),
  top_dirs: folders('`master_tops`'),
  runner_dirs: folders('runners'),
  disable_engines: setting(texts, [], 'Engines that cannot be used.'),
  disable_sdbs: setting(texts, [], 'Drivers of sdb that cannot be used.'),
  disable_serializers: setting(texts, [], 'Serializers that cannot be used.'),
};
