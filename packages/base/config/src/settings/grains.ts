import { arg } from '@saltern/arguments';
import { flag, setting, texts } from './setting.ts';

export const grainSettings = {
  grains: setting(() => arg.mapping, new Map(), 'Static grains. They win over the grains file.'),
  grains_blacklist: setting(
    texts,
    [],
    'Globs or regular expressions for grains that the minion leaves out. Those of the setting `grains` stay.',
  ),
  disable_grains: setting(texts, [], 'Files of `_grains/`, without their extensions, that are not run.'),
  enable_fqdns_grains: setting(
    flag,
    true,
    "Look up the names of the machine's addresses, for `fqdns`. DNS is asked only for what `/etc/hosts` lacks, and each name server gets a second.",
  ),
  enable_gpu_grains: setting(flag, true, 'Look for graphics cards, for `gpus` and `num_gpus`.'),
};
