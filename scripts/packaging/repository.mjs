// Makes the output folder a repository for apt and dnf. It covers all packages there, so that runs can add to it.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, write } from './tools.mjs';

async function indexForApt(out, time) {
  for (const name of ['Release', 'InRelease', 'Release.gpg']) rmSync(join(out, name), { force: true });
  write(join(out, 'Packages'), await outputOf('apt-ftparchive', ['packages', '.'], { cwd: out }));
  const fields = { Origin: 'Saltern', Label: 'Saltern', Date: new Date(time * 1000).toUTCString() };
  const options = Object.entries(fields).flatMap(([name, value]) => [
    '-o',
    `APT::FTPArchive::Release::${name}=${value}`,
  ]);
  write(join(out, 'Release'), await outputOf('apt-ftparchive', [...options, 'release', '.'], { cwd: out }));
}

async function indexForDnf(out, time) {
  rmSync(join(out, 'repodata'), { recursive: true, force: true });
  await outputOf('createrepo_c', ['--no-database', `--revision=${time}`, '--set-timestamp-to-revision', out]);
}

export async function indexFolder({ out, formats, time }) {
  if (formats.includes('deb')) await indexForApt(out, time);
  if (formats.includes('rpm')) await indexForDnf(out, time);
  const names = readdirSync(out).filter((name) => /^saltern[-_].*\.(deb|rpm|tar\.gz|contents\.txt)$/.test(name));
  write(join(out, 'SHA256SUMS'), await outputOf('sha256sum', names.sort(), { cwd: out }));
}
