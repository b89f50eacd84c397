import { existsSync, statSync } from 'node:fs';
import { localSocketPath } from '@saltern/client';
import { apiFolderIn, reloadMarkIn } from '@saltern/config';

/** Where the API may not enter the folder that the master keeps for it, it asks as any other user does. */
export function socketFolderOf(sockDir: string): string {
  const own = apiFolderIn(sockDir);
  return existsSync(localSocketPath(own)) ? own : sockDir;
}

/** Changes with each reload of the master. */
export function reloadStampOf(sockDir: string): string | undefined {
  try {
    const status = statSync(reloadMarkIn(sockDir), { throwIfNoEntry: false });
    return status && `${status.ino} ${status.mtimeMs}`;
  } catch {
    return undefined;
  }
}
