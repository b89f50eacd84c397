import boot from './child/boot.py?raw';
import calls from './child/calls.py?raw';
import channel from './child/channel.py?raw';
import dunders from './child/dunders.py?raw';
import importer from './child/importer.py?raw';
import loader from './child/loader.py?raw';
import output from './child/output.py?raw';
import serve from './child/serve.py?raw';
import values from './child/values.py?raw';
import exceptions from './salt/exceptions.py?raw';
import files from './salt/utils/files.py?raw';
import json from './salt/utils/json.py?raw';
import path from './salt/utils/path.py?raw';
import platform from './salt/utils/platform.py?raw';

/** Each comes after those that it imports. */
const CHILD = { values, channel, output, calls, importer, dunders, loader, serve };

const STAND_IN_SOURCES = {
  'salt.exceptions': exceptions,
  'salt.utils.files': files,
  'salt.utils.json': json,
  'salt.utils.path': path,
  'salt.utils.platform': platform,
};

/** The working folder is dropped from the path first: whoever can write there must not get to run code as root. */
export const BOOT_COMMAND =
  'import sys; sys.path[:] = filter(None, sys.path); import json; texts = json.load(sys.stdin); exec(texts["boot"]); boot(texts)';

/** What `BOOT_COMMAND` reads on standard input. */
export const bootInput = (): string =>
  JSON.stringify({
    boot,
    ...Object.fromEntries(Object.entries(CHILD).map(([name, source]) => [`_saltern/${name}.py`, source])),
    ...Object.fromEntries(
      Object.entries(STAND_IN_SOURCES).map(([name, source]) => [`${name.replaceAll('.', '/')}.py`, source]),
    ),
  });

const membersOf = (source: string): string[] =>
  source.match(/(?<=^(?:def|class) )[a-zA-Z]\w*|(?<=^(?:\w+ = )*)[a-zA-Z]\w*(?= = )/gm) ?? [];

/** The modules of Salt's library that Python files can import, each with the names that it has here. */
export const STAND_IN: Readonly<Record<string, readonly string[]>> = Object.defineProperties(
  {},
  Object.fromEntries(
    Object.entries(STAND_IN_SOURCES).map(([name, source]) => [
      name,
      { enumerable: true, get: () => membersOf(source) },
    ]),
  ),
);
