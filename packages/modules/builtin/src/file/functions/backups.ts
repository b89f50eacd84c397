import { arg, type Backup, backUp, backupsOf, type Context, copyTree, heldSecret, isFile } from '@saltern/kit';
import { mapping, UserError } from '@saltern/values';
import { pathFunction } from './path-function.ts';

const idArg = { backup_id: arg.integer.describe('Its number in `file.list_backups`.') };

function backupNumbered(context: Context, path: string, id: number): Backup {
  const backup = backupsOf(context, path)[id];
  if (backup === undefined) throw new UserError(`backup_id '${id}' does not exist for ${path}`);
  return backup;
}

const list_backups = {
  ...pathFunction(
    'The copies of a file that `backup: minion` has kept, numbered from the newest.',
    { limit: arg.integer.optional().describe('The most to list.') },
    (path, context, { limit }) => {
      const backups = backupsOf(context, path).slice(0, limit);
      const described = backups.map(({ path: location, time }) =>
        mapping({ 'Backup Time': time, Location: location, Size: context.host.files.status(location)?.size }),
      );
      return new Map(described.entries());
    },
  ),
  examples: ['salt web1 file.list_backup /etc/nginx/nginx.conf'],
};

const delete_backup = pathFunction('Removes a kept copy of a file.', idArg, (path, context, { backup_id }) => {
  const backup = backupNumbered(context, path, backup_id);
  context.host.files.remove(backup.path);
  return { result: true, comment: `Successfully removed ${backup.path}` };
});

export const functions = {
  list_backups,
  list_backup: list_backups,
  delete_backup,
  remove_backup: delete_backup,
  restore_backup: {
    ...pathFunction(
      'Puts a kept copy of a file back, after keeping the present one.',
      idArg,
      (path, context, { backup_id }) => {
        const { files } = context.host;
        const backup = backupNumbered(context, path, backup_id);
        if (isFile(files, path) && !heldSecret(context, path)) backUp(context, path);
        copyTree(files, backup.path, files.realPath(path), { keepsOwner: true });
        return { result: true, comment: `Successfully restored ${backup.path} to ${path}` };
      },
    ),
    examples: ['salt web1 file.restore_backup /etc/nginx/nginx.conf 0'],
  },
};
