import { constants } from 'node:fs';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { FileFacts, ReplyOf } from '@saltern/bus';
import { LinkOutsideError } from '@saltern/tree';
import type { Loose } from '@saltern/values';
import * as z from 'zod';
import { optionalText } from '../fields.ts';
import type { GatewayParts } from '../parts.ts';
import type { SaltMinion } from '../salt-minion.ts';
import { type Command, type Commands, defineCommand } from './define.ts';
import { sharedListings } from './listings.ts';

const file = { saltenv: z.coerce.string(), path: z.string() };

function emptyFolders({ files, directories }: ReplyOf<'list'>): string[] {
  const parents = new Set([...files, ...directories].map((path) => path.slice(0, Math.max(path.lastIndexOf('/'), 0))));
  return directories.filter((path) => !parents.has(path));
}

const hashOf = ({ sha256 }: FileFacts): Loose => ({ hash_type: 'sha256', hsum: sha256 });

/** Python's `stat`, of which a minion reads the mode. Owners and times on the master are none of its business. */
const statOf = ({ mode, size }: FileFacts): Loose => [constants.S_IFREG | mode, 0, 0, 1, 0, 0, size, 0, 0, 0];

/** `salt://`, from the master's one file service. */
export function fileCommands(parts: GatewayParts): Commands {
  const listFor = sharedListings(parts);

  /** A prefix is matched as text, without the slashes around it. */
  function listing(pick: (listed: ReplyOf<'list'>, fits: (path: string) => boolean) => Loose): Command {
    return defineCommand({ saltenv: file.saltenv, prefix: optionalText }, async ({ saltenv, prefix = '' }, minion) => {
      const start = prefix.split('/').filter(Boolean).join('/');
      return pick(await listFor(minion, saltenv), (path) => path.startsWith(start));
    });
  }

  const about = (describe: (facts: FileFacts | undefined, path: string) => Loose): Command =>
    defineCommand(file, async ({ saltenv, path }, minion) => describe(await find(minion, saltenv, path), path));

  /** Salt's protocol has no way to say why a file is refused, so that is logged. No other fault may pass for a missing file. */
  async function find(minion: SaltMinion, saltenv: string, path: string): Promise<FileFacts | undefined> {
    try {
      return (await minion.ask('find', { saltenv, path })).facts;
    } catch (error) {
      if (!(error instanceof LinkOutsideError)) throw error;
      parts.faultLog.say(minion.id, `Refused salt://${path} to ${minion.id}`, error);
      return undefined;
    }
  }

  return {
    _file_envs: defineCommand({}, async (_load, minion) => (await minion.ask('environments', {})).names),
    _file_list: listing(({ files }, fits) => files.filter(fits)),
    _dir_list: listing(({ directories }, fits) => directories.filter(fits)),
    _file_list_emptydirs: listing((listed, fits) => emptyFolders(listed).filter(fits)),
    _symlink_list: listing(({ symlinks }, fits) => new Map([...symlinks].filter(([path]) => fits(path)))),

    _file_hash: about((facts) => (facts ? hashOf(facts) : '')),
    _file_hash_and_stat: about((facts) => (facts ? [hashOf(facts), statOf(facts)] : ['', null])),
    _file_find: about((facts, path) => (facts ? { path, rel: path, stat: statOf(facts) } : { path: '', rel: '' })),

    _serve_file: defineCommand(
      { ...file, loc: z.int(), gzip: z.int().min(0).max(9).nullish() },
      async ({ saltenv, path, loc, gzip: level }, minion) => {
        const { chunk } = await minion.ask('read', { saltenv, path, offset: loc });
        if (chunk.length === 0) return { data: '', dest: (await find(minion, saltenv, path)) ? path : '' };
        if (!level) return { data: chunk, dest: path };
        return { data: await promisify(gzip)(chunk, { level }), dest: path, gzip: level };
      },
    ),
  };
}
