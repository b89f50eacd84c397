// Moved to the kit. This goes once nothing imports it.
export * from '@saltern/kit';
export const ownIds = () => ({ uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 });
