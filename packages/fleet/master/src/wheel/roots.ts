import { dirname, isAbsolute, join, relative } from 'node:path';
import { arg } from '@saltern/arguments';
import type { MasterSettings } from '@saltern/config';
import { isFile, localHost, makeFolders } from '@saltern/host';
import { isWithin } from '@saltern/text';
import { foldersOf } from '@saltern/tree';
import { decodeText, type Mapping, repr, UserError } from '@saltern/values';
import * as z from 'zod';
import { type Runners, runnersNeeding } from '../runners/define.ts';

const defineRunner = runnersNeeding('log', 'settings');
const { files } = localHost;

/** The daemon reads a file whole. */
const MOST_BYTES_READ = 16 * 2 ** 20;
const TELLING_BYTES = 2048;

const path = arg.text.describe('The file, relative to a root.');
const saltenv = arg.text.default('base').describe('The environment.');

/** Nothing for a path that leads out of the root, by `..` or by a link, or into git's own files, whose hooks are run. */
function confined(root: string, given: string): string | undefined {
  if (isAbsolute(given) || given.includes('\0')) return undefined;
  const real = files.realPath(join(root, given));
  return real !== root && isWithin(root, real) && !relative(root, real).split('/').includes('.git')
    ? join(root, given)
    : undefined;
}

const isText = (file: string): boolean => !files.readPart(file, TELLING_BYTES).includes(0);

function contentsOf(file: string): string {
  if ((files.status(file)?.size ?? 0) > MOST_BYTES_READ)
    throw new UserError(`${file} is larger than ${MOST_BYTES_READ / 2 ** 20} MiB`);
  return decodeText(files.read(file) ?? Buffer.alloc(0), file);
}

/** Links to folders are shown empty, and not followed. */
const outlineOf = (folder: string): Mapping =>
  new Map(
    files.list(folder).map((name) => {
      const inner = join(folder, name);
      if (files.linkStatus(inner)?.kind === 'directory' && name !== '.git') return [name, outlineOf(inner)];
      return [name, files.status(inner)?.kind === 'directory' ? new Map() : 'f'];
    }),
  );

/** The same five functions serve both kinds of root. */
export function rootsFunctions(setting: 'file_roots' | 'pillar_roots'): Runners {
  const rootsOf = (settings: MasterSettings, name: string): string[] => foldersOf(settings[setting], name);
  const found = (args: { path: string; saltenv: string }, settings: MasterSettings): string[] =>
    rootsOf(settings, args.saltenv)
      .flatMap((root) => confined(root, args.path) ?? [])
      .filter((file) => isFile(files, file));
  const outlines = (settings: MasterSettings, name: string): Mapping =>
    new Map(rootsOf(settings, name).map((root) => [root, outlineOf(root)]));

  return {
    [`${setting}.find`]: defineRunner({
      doc: 'Where a file is in each root that has it, and whether it is `txt` or `bin`.',
      args: z.object({ path, saltenv }),
      run: (args, { settings }) => found(args, settings).map((file) => new Map([[file, isText(file) ? 'txt' : 'bin']])),
    }),
    [`${setting}.read`]: defineRunner({
      doc: 'The text of a file in each root that has it.',
      isQuiet: true,
      args: z.object({ path, saltenv }),
      run: (args, { settings }) =>
        found(args, settings)
          .filter(isText)
          .map((file) => new Map([[file, contentsOf(file)]])),
    }),
    [`${setting}.list_env`]: defineRunner({
      doc: "The folders and files under each of an environment's roots.",
      args: z.object({ saltenv }),
      run: (args, { settings }) => outlines(settings, args.saltenv),
    }),
    [`${setting}.list_roots`]: defineRunner({
      doc: 'The same for every environment.',
      args: z.object({}),
      run: (_args, { settings }) =>
        new Map([...settings[setting].keys()].map((name) => [name, [outlines(settings, name)]])),
    }),
    [`${setting}.write`]: defineRunner({
      doc: 'Writes a file into a root. That can run any code, so the caller must be allowed the runner `salt.cmd` too.',
      isQuiet: setting === 'pillar_roots',
      args: z.object({
        data: z.string('must be text').describe("The file's text."),
        path,
        saltenv,
        index: arg.count.default(0).describe("Which of the environment's roots."),
      }),
      run({ data, path: given, saltenv: name, index }, { settings, log, user, requester }) {
        requester.assertMayCall('runner', { fun: 'salt.cmd', args: ['file.write', given], kwargs: new Map() });
        const written = settings[setting].get(name);
        if (!written) throw new UserError(`Named environment ${name} is not present`);
        // By its place in the config, which a root that is missing must not shift.
        const [root, another] = foldersOf(new Map([[name, written.slice(index, index + 1)]]), name);
        if (root === undefined || another !== undefined)
          throw new UserError(`Specified index ${index} in environment ${name} is not present`, {
            hint: 'It must name one folder that exists.',
          });
        const file = confined(root, given);
        if (file === undefined) throw new UserError(`Invalid path: ${given}`);
        makeFolders(files, dirname(file));
        files.write(file, data);
        log.warn(`${repr(user)} wrote ${repr(file)} through the wheel`);
        return `Wrote data to file ${file}`;
      },
    }),
  };
}
