import { kind } from './kinds.ts';
import { setting } from './setting.ts';

export const pythonSettings = {
  python_executable: setting(kind.text, 'python3', 'The Python that runs `.py` modules and `#!py` files.'),
  python_timeout: setting(
    kind.seconds,
    600,
    "How long one call may spend in Python, not counting Saltern's functions that it calls. 0 is no limit.",
  ),
};
