import type { ReadOnlyHost } from '@saltern/host';

export const isOtherUser = (host: ReadOnlyHost, user: string | undefined): boolean =>
  user !== undefined && host.accounts.user(user)?.uid !== host.process.uid;

/** Fails on a link that a user planted, which a program that runs as we do would follow with our rights. */
export const pathForProgram = (host: ReadOnlyHost, user: string | undefined, path: string): string =>
  isOtherUser(host, user) ? path : host.files.realPath(path);
