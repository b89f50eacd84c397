import { join } from 'node:path';

/** Holds the socket that the master keeps for salt-api, under the name that the private one has in `sock_dir`. */
export const apiFolderIn = (sockDir: string): string => join(sockDir, 'api');

/** The master replaces this file whenever it has reloaded its config. */
export const reloadMarkIn = (sockDir: string): string => join(apiFolderIn(sockDir), 'reloaded');
