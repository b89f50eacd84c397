import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { scratchMinion } from '../../../../../test/support/scratch-minion.ts';
import { localFiles as files } from './files.ts';

const KIM = 54321;

/** `home` is a user's, and `vault` is root's. */
function withHome(root = scratchFolder()) {
  const [home, vault] = [join(root, 'home'), join(root, 'vault')];
  for (const folder of [home, join(home, 'own'), vault, join(vault, 'empty')]) fs.mkdirSync(folder);
  for (const folder of [home, join(home, 'own')]) fs.chownSync(folder, KIM, KIM);
  fs.writeFileSync(join(vault, 'key'), 'private', { mode: 0o600 });
  const plant = (target: string, name = 'link', folder = home): string => {
    fs.symlinkSync(target, join(folder, name));
    fs.lchownSync(join(folder, name), KIM, KIM);
    return join(folder, name);
  };
  const look = () =>
    ['', ...fs.readdirSync(vault)].map((name) => {
      const { ino, uid, mode, size, mtimeMs } = fs.lstatSync(join(vault, name));
      return [name, ino, uid, mode, size, mtimeMs];
    });
  return { root, home, vault, plant, look, before: look() };
}

describe('links that a user planted', { tags: 'root' }, () => {
  test.each<[string, (folder: string) => unknown]>([
    ['read', (at) => files.read(`${at}/key`)],
    ['readPart', (at) => files.readPart(`${at}/key`, 1)],
    ['digest', (at) => files.digest(`${at}/key`, 'sha256')],
    ['list', (at) => files.list(at)],
    ['realPath', (at) => files.realPath(`${at}/new/deeper`)],
    ['pin', (at) => files.pin(`${at}/key`, async () => {})],
    ['copy', (at) => files.write(`${at}-copy`, { copyOf: `${at}/key` })],
    ['write', (at) => files.write(`${at}/key`, '')],
    ['replace', (at) => files.replace(`${at}/new`, '')],
    ['overwrite', (at) => files.overwrite(`${at}/key`, '')],
    ['writeTemporary', (at) => files.writeTemporary(at, '')],
    ['makeDirectory', (at) => files.makeDirectory(`${at}/new`)],
    ['makeSymlink', (at) => files.makeSymlink(`${at}/key`, 'x')],
    ['makeHardLink', (at) => files.makeHardLink(`${at}-hard`, `${at}/key`)],
    ['remove', (at) => files.remove(`${at}/key`)],
    ['remove with a slash', (at) => files.remove(`${at}/`)],
    ['removeDirectory', (at) => files.removeDirectory(`${at}/empty`)],
    ['rename', (at) => files.rename(`${at}/key`, `${at}-moved`)],
    ['setAttributes', (at) => files.setAttributes(at, { uid: KIM })],
    ['setLinkAttributes', (at) => files.setLinkAttributes(`${at}/empty/../key`, { mode: 0o666 })],
    ['beneath', (at) => files.beneath(at, `${at}/key`, files.remove)],
    ['setTimes', (at) => files.setTimes(`${at}/key`, 0, 0)],
  ])('%s does not pass one', async (_name, use) => {
    const { vault, plant, look, before } = withHome();
    await expect(async () => use(plant(vault))).rejects.toThrow('Refusing to follow');
    expect(look()).toEqual(before);
  });

  test.each(['../vault/new', '../vault/new/deeper', 'own/none/../../../vault/key', 'own/../../vault', 'chain'])(
    'one to %s is planted',
    (target) => {
      const { home, vault, plant } = withHome();
      fs.symlinkSync(vault, join(home, 'chain'));
      expect(files.isPlanted(plant(target))).toBe(true);
    },
  );

  test("links to the user's own, root's links, and those that only root can have made are followed", () => {
    const { root, home, vault, plant } = withHome();
    fs.symlinkSync(vault, join(home, 'roots'));
    for (const link of [join(home, 'roots'), plant(vault, 'given', root)]) {
      expect(files.read(`${link}/key`)?.toString()).toBe('private');
    }
    files.write(`${plant('own')}/file`, '');
    files.write(plant('own/new', 'dangling'), '');
    expect(fs.readdirSync(join(home, 'own'))).toEqual(['file', 'new']);
  });

  test("a virtual environment's python exists, and such a link is itself removed or given away", () => {
    const { vault, plant, look, before } = withHome();
    const link = plant(join(vault, 'key'));
    expect(files.status(link)?.kind).toBe('file');
    files.setLinkAttributes(link, { uid: KIM + 1, mode: 0o777 });
    expect(fs.lstatSync(link).uid).toBe(KIM + 1);
    files.remove(link);
    expect(look()).toEqual(before);
  });

  test("a hard link to a private file of root's is neither read nor given away", () => {
    const { home, vault, look, before } = withHome();
    fs.linkSync(join(vault, 'key'), join(home, 'hard'));
    expect(() => files.read(join(home, 'hard'))).toThrow('hard link');
    expect(() => files.readPart(join(home, 'hard'), 1)).toThrow('hard link');
    expect(() => files.setLinkAttributes(join(home, 'hard'), { uid: KIM })).toThrow('hard link');
    expect([look(), files.read(join(vault, 'key'))?.toString()]).toEqual([before, 'private']);
  });

  test('a folder that is swapped for a link over and over leads nowhere', async () => {
    const { home, vault, plant, look, before } = withHome();
    plant(vault);
    const swap = `const { renameSync: move } = require('fs'); console.log();
      for (;;) for (const name of ['own', 'link']) { move(name, 'at'); move('at', name); }`;
    const swapper = spawn(process.execPath, ['-e', swap], { cwd: home });
    await once(swapper.stdout, 'data');
    const path = join(home, 'at/key');
    const uses = [() => files.setAttributes(path, { uid: KIM }), () => files.remove(path), () => files.read(path)];
    const results = Array.from({ length: 300 }, (_, round) => {
      try {
        return uses[round % uses.length]?.();
      } catch {
        return undefined;
      }
    });
    swapper.kill('SIGKILL');
    await once(swapper, 'exit');
    expect([look(), results.filter(Boolean)]).toEqual([before, []]);
  });

  test("states do not make such a link root's, and one that replaces links replaces it", async () => {
    const { root, state } = await scratchMinion();
    const { home, vault, plant, look, before } = withHome(root);
    const link = plant(join(vault, 'key'));
    for (const [fun, args] of [
      ['file.directory', { name: home, user: 'root' }],
      ['file.directory', { name: home, user: KIM, recurse: ['user'], follow_symlinks: true }],
      ['file.copy', { name: join(root, 'copy'), source: home }],
      ['file.rename', { name: join(root, 'moved'), source: link }],
      ['file.managed', { name: join(root, 'shown'), source: link }],
    ] as const) {
      expect(await state(fun, args)).toMatchObject({ result: false, comment: expect.stringContaining('Refusing') });
    }
    expect((await state('file.managed', { name: link, contents: 'new', follow_symlinks: false })).result).toBe(true);
    expect([look(), fs.readFileSync(link, 'utf8')]).toEqual([before, 'new\n']);
  });
});
