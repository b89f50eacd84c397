import { arg, type Context, defineFunction, isFile, queryOrFail } from '@saltern/kit';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { create, createArgs } from './create.ts';

const venv = arg.text.describe('The folder of the environment.');
const resourceArgs = z.object({
  venv,
  package: arg.text.describe('The name of a package, as it is imported.'),
  resource: arg.text.describe('A path within the package.'),
});

/** The words reach the code as `sys.argv`, and are never part of it. */
async function evaluate({ host }: Context, folder: string, code: string, ...words: string[]): Promise<string> {
  const python = `${folder}/bin/python`;
  if (!isFile(host.files, python))
    throw new UserError(`Path '${folder}' does not appear to be a virtualenv: bin/python not found.`);
  const options = { cwd: '/', env: { LC_ALL: 'C.UTF-8' } };
  return (await queryOrFail(host.commands, [python, '-c', `import sys; ${code}`, ...words], options)).trimEnd();
}

const RESOURCE =
  'import importlib, os; path = os.path.join(os.path.dirname(importlib.import_module(sys.argv[1]).__file__), sys.argv[2])';

export const functions = {
  create: defineFunction({
    doc: 'Makes a virtual environment, and returns the `retcode`, `stdout` and `stderr` of that.',
    examples: ['salt web1 virtualenv.create /srv/shop/venv'],
    args: z.object({ path: venv, ...createArgs, saltenv: arg.ignored('base') }),
    async run(args, context) {
      const { pid, status, stdout, stderr } = await create(context, args.path, args);
      if (status !== 0) context.setExitStatus(status);
      return { pid, retcode: status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
    },
  }),
  get_site_packages: defineFunction({
    doc: "Returns the folder of an environment's packages.",
    args: z.object({ venv }),
    run: (args, context) => evaluate(context, args.venv, 'import sysconfig; print(sysconfig.get_path("purelib"))'),
  }),
  get_distribution_path: defineFunction({
    doc: 'Returns the folder that a distribution is installed in.',
    args: z.object({ venv, distribution: arg.text.describe('Its name, as pip knows it.') }),
    run(args, context) {
      const code = 'from importlib.metadata import distribution; print(distribution(sys.argv[1]).locate_file(""))';
      return evaluate(context, args.venv, code, args.distribution);
    },
  }),
  get_resource_path: defineFunction({
    doc: 'Returns the path of a file that comes with a package.',
    args: resourceArgs,
    run: (args, context) => evaluate(context, args.venv, `${RESOURCE}; print(path)`, args.package, args.resource),
  }),
  get_resource_content: defineFunction({
    doc: 'Returns the text of a file that comes with a package.',
    args: resourceArgs,
    run: (args, context) =>
      evaluate(context, args.venv, `${RESOURCE}; print(open(path).read())`, args.package, args.resource),
  }),
};
