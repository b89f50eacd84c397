import { dirname, join, resolve } from 'node:path';
import { arg } from '@saltern/arguments';
import { editYaml, parseYaml } from '@saltern/codecs';
import { restoreMasterConfig } from '@saltern/config';
import { localHost, makeFolders } from '@saltern/host';
import { decodeText, isMapping, type Mapping, repr } from '@saltern/values';
import * as z from 'zod';
import { type RunnerContext, type Runners, runnersNeeding } from '../runners/define.ts';

const defineRunner = runnersNeeding('config', 'log');
const { files } = localHost;

type Context = RunnerContext<'config' | 'log'>;

/** The settings hold the master's secrets, and say who may do what. So they take as much as running code there does. */
const assertMay = ({ requester }: Context, ...args: string[]): void =>
  requester.assertMayCall('runner', { fun: 'salt.cmd', args, kwargs: new Map() });

/** A value that does not fit is refused, since the master would not start again. */
async function save(path: string, change: (old: Mapping) => Mapping, context: Context): Promise<void> {
  const { config, log, user } = context;
  assertMay(context, 'file.write', path);
  const bytes = files.read(path);
  const old = bytes && parseYaml(decodeText(bytes, path), { file: path, duplicateKeys: 'last' });
  const wanted = change(isMapping(old) ? old : new Map());
  restoreMasterConfig(new Map([...config.given, ...wanted]));
  const text = await editYaml({ path, bytes: bytes ?? Buffer.alloc(0) }, wanted, log);
  makeFolders(files, dirname(path));
  files.write(path, text, bytes ? {} : { mode: 0o600 });
  log.warn(`${repr(user)} wrote ${repr(path)} through the wheel`);
}

export const configFunctions: Runners = {
  'config.values': defineRunner({
    doc: 'The settings that the master runs with. The caller must be allowed the runner `salt.cmd` too.',
    isQuiet: true,
    args: z.object({}),
    run(_args, context) {
      assertMay(context, 'config.items');
      return context.config.opts;
    },
  }),

  'config.apply': defineRunner({
    doc: 'Sets one key in the file `master`, for the next start. The caller must be allowed the runner `salt.cmd` too.',
    isQuiet: true,
    args: z.object({ key: arg.text.describe('The setting.'), value: arg.of('any value').describe('Its value.') }),
    async run({ key, value }, context) {
      await save(join(context.config.settings.config_dir, 'master'), (old) => new Map(old).set(key, value), context);
      return null;
    },
  }),

  'config.update_config': defineRunner({
    doc: 'Writes a file into `master.d`, for the next start. The caller must be allowed the runner `salt.cmd` too.',
    isQuiet: true,
    args: z.object({
      file_name: arg.text
        .pipe(z.string().regex(/^\w[\w.-]*$/, 'must be a plain name'))
        .describe('Its name, without `.conf`.'),
      yaml_contents: arg.mapping.describe('The settings in it.'),
    }),
    async run({ file_name, yaml_contents }, context) {
      const { config_dir, default_include } = context.config.settings;
      await save(resolve(config_dir, dirname(default_include), `${file_name}.conf`), () => yaml_contents, context);
      return `Wrote ${file_name}.conf`;
    },
  }),
};
