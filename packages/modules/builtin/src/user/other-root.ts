import { accountsIn, type FunctionDefinition, type Host, isFile, rootArg } from '@saltern/kit';
import { UserError } from '@saltern/values';

/** As much of another system as the functions for accounts use: its files to read, and shadow-utils' `--root`. */
function hostAt(host: Host, root: string): Host {
  const { files, commands } = host;
  if (!isFile(files, `${root}/etc/passwd`)) throw new UserError(`The root '${root}' has no /etc/passwd`);
  return {
    ...host,
    accounts: accountsIn(files, { passwd: `${root}/etc/passwd`, group: `${root}/etc/group` }),
    files: {
      ...files,
      read: (path) => files.read(root + path),
      status: (path) => files.status(root + path),
      isPlanted: (path) => files.isPlanted(root + path),
      realPath: (path) => files.realPath(root + path).slice(files.realPath(root).length) || '/',
    },
    commands: {
      ...commands,
      run: ([tool = '', ...words], options) => commands.run([tool, '--root', root, ...words], options),
    },
  };
}

/** Gives functions the argument `root`: as their last, unless they hold a place for it. */
export function takingRoot(functions: Record<string, FunctionDefinition>): Record<string, FunctionDefinition> {
  const withRoot = (definition: FunctionDefinition): FunctionDefinition => ({
    ...definition,
    args: definition.args.extend({ root: rootArg }),
    run(args, context) {
      const host = typeof args.root === 'string' && hostAt(context.host, args.root);
      return definition.run(args, host ? { ...context, host } : context);
    },
  });
  return Object.fromEntries(Object.entries(functions).map(([name, definition]) => [name, withRoot(definition)]));
}
