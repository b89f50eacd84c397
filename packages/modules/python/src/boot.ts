import boot from './child/boot.py?raw';
import borrowed from './child/borrowed.py?raw';
import calls from './child/calls.py?raw';
import channel from './child/channel.py?raw';
import dunders from './child/dunders.py?raw';
import extensions from './child/extensions.py?raw';
import importer from './child/importer.py?raw';
import loader from './child/loader.py?raw';
import output from './child/output.py?raw';
import serve from './child/serve.py?raw';
import values from './child/values.py?raw';

/** Each comes after those that it imports. */
const CHILD = { values, channel, output, calls, importer, borrowed, dunders, loader, extensions, serve };

/** The working folder is dropped from the path first: whoever can write there must not get to run code as root. */
export const BOOT_COMMAND =
  'import sys; sys.path[:] = filter(None, sys.path); import json; texts = json.load(sys.stdin); exec(texts["boot"]); boot(texts)';

/** What `BOOT_COMMAND` reads on standard input. With `hasSalt`, the real library takes the stand-in's place. */
export const bootInput = (hasSalt: boolean): string =>
  JSON.stringify({
    boot,
    hasSalt,
    ...Object.fromEntries(Object.entries(CHILD).map(([name, source]) => [`_saltern/${name}.py`, source])),
  });
