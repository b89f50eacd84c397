import { arg } from '@saltern/arguments';
import { setting, text, texts } from './setting.ts';

export const pythonSettings = {
  python_executable: setting(text, 'python3', 'The Python that runs `.py` modules and `#!py` files.'),
  python_timeout: setting(
    () => arg.seconds,
    600,
    "How long one call may spend in Python, not counting Saltern's functions that it calls. 0 is no limit.",
  ),
  disable_engines: setting(texts, [], 'Engines that cannot be used.'),
  disable_sdbs: setting(texts, [], 'Drivers of sdb that cannot be used.'),
  disable_serializers: setting(texts, [], 'Serializers that cannot be used.'),
};
