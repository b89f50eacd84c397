import { randomUUID } from 'node:crypto';
import type { ReadContext } from '@saltern/kit';
import type { Effects } from '../manager.ts';
import { nameIn, ownArchitecture, STATUS_FILE, stanzasOf } from './dpkg.ts';

/** Gives `ask` the flags with which apt reads a copy of dpkg's database in which these changes are made. */
export async function withStatusAfter<T>(
  context: ReadContext,
  effects: Effects,
  ask: (flags: readonly string[]) => Promise<T>,
): Promise<T> {
  if (effects.size === 0) return ask([]);
  const { files, commands, storage } = context.host;
  const native = await ownArchitecture(context);
  const brought = [...effects].flatMap(([name, version]) => (version ? `${name}=${version}` : []));
  // It passes over those that no repository has, and fails if that is all.
  const shown = brought.length > 0 ? (await commands.query(['apt-cache', 'show', '--', ...brought])).stdout : '';
  const added = new Map(
    stanzasOf(shown).map((stanza) => [nameIn(stanza, native), stanza.replace(/^Status: .*\n/m, '')]),
  );
  const stanzas = [
    ...stanzasOf(files.read(STATUS_FILE)?.toString()).filter((stanza) => !effects.has(nameIn(stanza, native))),
    ...Array.from(added.values(), (stanza) => `${stanza.trimEnd()}\nStatus: install ok installed`),
  ];
  const path = `${context.settings.cachedir}/dpkg-status-${randomUUID()}`;
  storage.write(path, `${stanzas.join('\n\n')}\n\n`);
  try {
    return await ask(['-o', `Dir::State::status=${path}`, '-o', 'Dir::Cache::pkgcache=']);
  } finally {
    storage.remove(path);
  }
}
