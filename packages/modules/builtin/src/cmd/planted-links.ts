import type { ReadOnlyHost } from '@saltern/kit';

export const isOtherUser = ({ accounts }: ReadOnlyHost, user: string | undefined): boolean =>
  user !== undefined && accounts.user(user)?.uid !== process.geteuid?.();

/** Fails on a link that a user planted, which a program that runs as we do would follow with our rights. */
export const pathForProgram = (host: ReadOnlyHost, user: string | undefined, path: string): string =>
  isOtherUser(host, user) ? path : host.files.realPath(path);
