import { dirname } from 'node:path';
import {
  absolutePath,
  arg,
  defineState,
  expandHome,
  isDirectory,
  makedirsArg,
  type Plan,
  refused,
  removablePath,
  settled,
} from '@saltern/kit';
import * as z from 'zod';
import { type FileStep, parentsOf } from './steps.ts';

const absent = defineState({
  doc: `Ensures that nothing is at a path. A directory goes with all in it; of a symbolic link, only the link goes.

A name such as \`/home/{{ user }}\` becomes \`/home/\` when the variable is empty. So no state or function removes \`/\`, a top folder such as \`/etc\` or \`/home\`, or a system folder such as \`/var/log\` or \`/usr/local\`.`,
  examples: ['/etc/nginx/sites-enabled/default:\n  file.absent'],
  undoable: 'yes',
  args: z.object({ name: arg.text.describe('The absolute path.') }),
  inspect({ name }, { host }) {
    const path = removablePath(name, host);
    return { path, shown: expandHome(name, host), kind: host.files.linkStatus(path)?.kind };
  },
  plan(_args, { path, shown, kind }): Plan<FileStep> {
    if (kind === undefined) return settled(`File ${shown} is not present`);
    const noun = kind === 'directory' ? 'Directory' : 'File';
    const steps: FileStep[] = [{ action: { do: 'remove', path }, changes: { removed: shown } }];
    return { steps, would: `${noun} ${shown} is set for removal`, did: `Removed ${noun.toLowerCase()} ${shown}` };
  },
});

const assertion = (doc: string, example: string, judge: (path: string, found: boolean) => Plan) =>
  defineState({
    doc,
    examples: [example],
    undoable: 'needless',
    args: z.object({ name: arg.text.describe('The path.') }),
    inspect({ name }, { host }) {
      const path = expandHome(name, host);
      return { path, found: host.files.status(path) !== undefined };
    },
    plan: (_args, { path, found }) => judge(path, found),
  });

const exists = assertion(
  'Fails unless something is at a path. It changes nothing.',
  '/srv/data/.mounted:\n  file.exists',
  (path, found) => (found ? settled(`Path ${path} exists`) : refused(`Specified path ${path} does not exist`)),
);

const missing = assertion(
  'Fails if something is at a path. It changes nothing.',
  '/etc/nologin:\n  file.missing',
  (path, found) => (found ? refused(`Specified path ${path} exists`) : settled(`Path ${path} is missing`)),
);

const timeArg = z
  .custom((given) => arg.number.safeParse(given).success, 'The atime and mtime must be integers: seconds since 1970')
  .pipe(arg.number)
  .optional()
  .meta({ type: 'number' });

export const timeArgs = {
  atime: timeArg.describe('The time of last access, in seconds since 1970; else now.'),
  mtime: timeArg.describe('The time of last change, likewise.'),
};

export function touching(path: string, { atime, mtime }: z.output<z.ZodObject<typeof timeArgs>>): FileStep {
  return { action: { do: 'touch', path, accessedMs: atime && atime * 1000, modifiedMs: mtime && mtime * 1000 } };
}

const touch = defineState({
  doc: 'Creates an empty file, or sets the times of one that exists. As in Salt, every run reports a change.',
  examples: ['/var/lib/app/reload:\n  file.touch'],
  undoable: 'yes',
  args: z.object({ name: arg.text.describe('The absolute path.'), ...timeArgs, makedirs: makedirsArg }),
  inspect({ name }, { host }) {
    const path = absolutePath(name, host);
    return { path, kind: host.files.status(path)?.kind, hasParent: isDirectory(host.files, dirname(path)) };
  },
  plan({ makedirs, ...times }, { path, kind, hasParent }) {
    const steps = [parentsOf(path), { ...touching(path, times), changes: kind ? { touched: path } : { new: path } }];
    if (kind) {
      const noun = kind === 'directory' ? 'directory' : 'file';
      return { steps, would: `Times set to be updated on file ${path}`, did: `Updated times on ${noun} ${path}` };
    }
    const unmet = hasParent || makedirs ? undefined : `Directory not present to touch file ${path}`;
    return { steps, would: `File ${path} is set to be created`, did: `Created empty file ${path}`, unmet };
  },
});

export const states = { absent, exists, missing, touch };
