import type { FileReader } from '@saltern/kit';
import { unlessUserError } from '@saltern/values';

/** Prints what differs whenever `pip list` may: the metadata on Python's path, and pip's settings. */
const PROGRAM = `
import os, sys
def note(*parts):
    path = os.path.join(*parts)
    if os.path.exists(path):
        found = os.stat(path)
        print(ascii(path), found.st_ino, found.st_ctime_ns, found.st_size)
for folder in filter(None, sys.path):
    if not os.path.isdir(folder):
        note(folder)
        continue
    for name in sorted(os.listdir(folder)):
        if name.lower().endswith(('-info', '.egg', '.egg-link')):
            note(folder, name)
            for inner in 'METADATA', 'PKG-INFO', 'EGG-INFO/PKG-INFO':
                note(folder, name, inner)
given, home = os.environ.get, os.path.expanduser('~')
for folder in (given('XDG_CONFIG_DIRS') or '/etc/xdg').split(':') + [given('XDG_CONFIG_HOME') or home + '/.config']:
    note(folder, 'pip/pip.conf')
for folder in '/etc', home + '/.pip', sys.prefix, sys.base_prefix:
    note(folder, 'pip.conf')
note(given('PIP_CONFIG_FILE', ''))
`;

/** The command that runs it in the Python of this pip, if that can be told. It takes a twentieth of pip's time. */
export function stampCommand(files: FileReader, [program = '', ...words]: readonly string[]): string[] | undefined {
  if (words[0] === '-m') return [program, '-c', PROGRAM];
  const start = files.mayAccess(program, 'read') ? unlessUserError(() => files.readPart(program, 256).toString()) : '';
  const [, python, flags] = /^#! ?(\/\S*\/python[\d.]*)(?: (-[sEP]+))?\n/.exec(start ?? '') ?? [];
  return python === undefined ? undefined : [python, ...(flags ? [flags] : []), '-c', PROGRAM];
}
